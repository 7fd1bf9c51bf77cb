// Runs emulate with the seed in its second argument, and prints the App's key once it listens.
import { pathToFileURL } from "node:url";

const { createEmulator } = await import(pathToFileURL(`${process.argv[2]}/node_modules/emulate/dist/api.js`));
const emulator = await createEmulator(JSON.parse(process.argv[3]));
console.log(JSON.stringify(emulator.generatedSecrets[0].value));
process.stdin.on("end", () => process.exit()).resume();
