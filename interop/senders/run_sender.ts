import type { Sender } from "./senders.ts";

/**
 * Runs a sender's program in an empty home, with no variables but its own and `env`, and gives
 * what it printed. It throws if the program fails, or tries to leave the machine.
 *
 * @example
 * await runSender(SENDERS.strands, "bedrock", { ...model.env, OTEL_EXPORTER_OTLP_ENDPOINT: url });
 */
export async function runSender(
  sender: Sender,
  options: string,
  env: Record<string, string>,
): Promise<string> {
  const [program, ...args] = await sender.runtime();
  const home = await Deno.makeTempDir();
  try {
    const output = await new Deno.Command(program, {
      args: [...args, ...options.split(" ").filter(Boolean)],
      cwd: home,
      clearEnv: true,
      env: {
        PATH: Deno.env.get("PATH")!,
        HOME: home,
        LANG: "C.UTF-8",
        OTEL_SERVICE_NAME: "support",
        OTEL_EXPORTER_OTLP_PROTOCOL: "http/protobuf",
        ...sender.env,
        ...sender.runs[options],
        ...env,
      },
      signal: AbortSignal.timeout(180_000),
    }).output();
    const [printed, errors] = [output.stdout, output.stderr].map((bytes) =>
      new TextDecoder().decode(bytes)
    );
    if (output.success && !errors.includes("Kept from reaching")) return printed;
    throw new Error(`The program ended with status ${output.code}:\n${errors}${printed}`);
  } finally {
    await Deno.remove(home, { recursive: true });
  }
}
