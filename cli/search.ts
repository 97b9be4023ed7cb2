import type { Command } from "commander";

export function addSearchCommand(_program: Command): void {}
