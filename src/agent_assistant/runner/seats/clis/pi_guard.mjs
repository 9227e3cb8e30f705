// Pi has no permissions of its own. This extension keeps its tools to the working folder, and its shell to the check.
import { lstatSync, realpathSync, writeSync } from "node:fs";
import path from "node:path";

const commands = JSON.parse(process.env.AGENT_ASSISTANT_COMMANDS);
const plainArguments = /^( [\w ./:=,@+-]*)?$/;

// Where a path leads through any links, also for a file that is still to be made. A link to nowhere throws, and Pi
// blocks a call whose handler throws.
function real(file) {
  if (lstatSync(file, { throwIfNoEntry: false })) return realpathSync(file);
  return path.join(real(path.dirname(file)), path.basename(file));
}

function checkCommand({ command }) {
  const typed = command.trim();
  if (!commands.some((start) => typed.startsWith(start) && plainArguments.test(typed.slice(start.length)))) {
    return { block: true, reason: `Only these commands may run: ${JSON.stringify(commands)}` };
  }
}

function checkPath(input) {
  input.path = real(path.resolve(input.path ?? ".")); // so that Pi has no ~ or @ left to expand
  const inside = path.relative(realpathSync("."), input.path);
  const parts = inside.toLowerCase().split(path.sep);
  if (path.isAbsolute(inside) || parts.includes("..") || parts.includes(".git")) {
    return { block: true, reason: "Only the files of the working folder may be used." };
  }
}

// Without its default provider, Pi takes any other that it has a key for. `scopedModels` are the user's choice too.
function checkProvider({ model, scopedModels }) {
  const wanted = process.env.AGENT_ASSISTANT_PROVIDER;
  if (wanted && model?.provider !== wanted && !scopedModels?.length) {
    writeSync(2, `Your default model, of ${wanted}, is not available to a seat, so nothing was sent\n`);
    process.exit(1);
  }
}

export default function (pi) {
  pi.on("before_agent_start", (_, context) => checkProvider(context));
  pi.on("tool_call", ({ toolName, input }) => (toolName === "bash" ? checkCommand(input) : checkPath(input)));
}
