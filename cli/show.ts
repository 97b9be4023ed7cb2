import type { Command } from "commander";

export function addShowCommand(_program: Command): void {}
