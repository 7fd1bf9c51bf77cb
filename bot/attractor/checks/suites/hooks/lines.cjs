// Reports, as LCOV, which of the project's lines run in this process or thread. V8 counts, and source maps
// lead back from what a runner has compiled.
"use strict";
const { createHash } = require("crypto");
const { existsSync, readFileSync, writeFileSync } = require("fs");
const { Session } = require("inspector");
const { SourceMap } = require("module");
const path = require("path");
const { fileURLToPath } = require("url");
const { isMainThread, MessagePort } = require("worker_threads");
const plan = require("./plan.json");

const session = new Session();
const scripts = new Map();
const kill = process.kill.bind(process);

// A session in its own thread is answered at once.
function ask(method, parameters) {
  let answer;
  session.post(method, parameters, (error, result) => (answer = result));
  return answer;
}

const fileOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, ""));
const isOwn = (file) => file.startsWith(`${plan.root}/`) && !file.includes("/node_modules/");

// A runner loads a module anew for each test file, so a report is named by its text and kept once.
function write(places, count) {
  const records = places.map(({ file, line }, at) => {
    const opening = at && places[at - 1].file === file ? "" : `SF:${file}\n`;
    return `${opening}DA:${line},${count}\n`;
  });
  const text = records.join("");
  const report = `${plan.lines}/${createHash("sha256").update(text).digest("hex")}`;
  if (!existsSync(report)) writeFileSync(report, text);
}

function mapOf({ file, sourceMapURL }) {
  const [, inline] = /^data:[^,]*base64,(.*)/.exec(sourceMapURL) || [];
  const place = inline ? file : path.resolve(path.dirname(file), sourceMapURL);
  const payload = JSON.parse(inline ? Buffer.from(inline, "base64").toString() : readFileSync(place, "utf8"));
  const map = new SourceMap(payload);
  return (line, column) => {
    const found = map.findEntry(line, column);
    if (found.generatedLine !== line || !found.originalSource) return null;
    const named = path.resolve(path.dirname(place), payload.sourceRoot || "", fileOf(found.originalSource));
    const isItself = payload.sources.length === 1 && path.basename(named) === path.basename(file);
    return [isItself ? file : named, found.originalLine, found.originalColumn];
  };
}

// Jest wraps a script within its first line. Node leaves spaces where it strips types.
function asWritten(file, source) {
  const written = readFileSync(file, "utf8").replace(/^\uFEFF?(#!.*)?/, "");
  const wrapper = source.indexOf(written);
  const isStripped = () => written.split("").every((one, at) => source[at] === one || source[at] === " ");
  if (wrapper < 0 ? !isStripped() : source.slice(0, wrapper).includes("\n")) throw new Error("rewritten");
  return (line, column) => (line || column >= wrapper) && [file, line, column];
}

// For each line of the project's that a script holds, the offset in the script of its first word.
function linesOf(script) {
  const source = ask("Debugger.getScriptSource", { scriptId: script.scriptId }).scriptSource;
  const origin = script.sourceMapURL ? mapOf(script) : asWritten(script.file, source);
  const lines = new Map();
  let start = 0;
  source.split("\n").forEach((text, row) => {
    for (const { index } of text.matchAll(/[\w$]+/g)) {
      const [file, line, column] = origin(row, index) || [];
      const known = lines.get(`${file}:${line}`);
      if (!file || (known && known.column <= column)) continue;
      lines.set(`${file}:${line}`, { file, line: line + 1, column, at: start + index });
    }
    start += text.length + 1;
  });
  return { lines: [...lines.values()], length: source.length };
}

function report(script, functions) {
  if (!script.lines) write(Object.assign(script, { idle: new Map() }, linesOf(script)).lines, 0);
  // Each count is since the last, and V8 leaves out most functions that haven't run in that time.
  for (const [whole] of functions.map((one) => one.ranges)) {
    script.idle.set(`${whole.startOffset}-${whole.endOffset}`, { ...whole, count: 0 });
  }
  const ranges = [...script.idle.values(), ...functions.flatMap((one) => one.ranges)];
  ranges.sort((one, other) => one.startOffset - other.startOffset || other.endOffset - one.endOffset);
  const ran = new Uint8Array(script.length);
  for (const { startOffset, endOffset, count } of ranges) ran.fill(count ? 1 : 0, startOffset, endOffset);
  write(script.lines.filter(({ at }) => ran[at]), 1);
  script.lines = script.lines.filter(({ at }) => !ran[at]);
}

function flush() {
  if (!scripts.size) return;
  for (const { scriptId, functions } of (ask("Profiler.takePreciseCoverage") || { result: [] }).result) {
    try {
      if (scripts.has(scriptId)) report(scripts.get(scriptId), functions);
    } catch {
      write([{ file: scripts.get(scriptId).file, line: 0 }], 1); // it ran, and which of its lines did is unknown
      scripts.delete(scriptId);
    }
  }
}

try {
  session.connect();
} catch {
  return; // `node --test` itself has no inspector, and the processes that it starts do
}
session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
  const file = /^(file:\/\/)?\//.test(url) ? fileOf(url) : "";
  if (isOwn(file)) scripts.set(scriptId, { scriptId, file, sourceMapURL });
});
ask("Debugger.enable");
ask("Debugger.setSkipAllPauses", { skip: true });
ask("Profiler.enable");
ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });

// Runners end their workers without warning: a process by a signal, and a thread after its last message.
process.on("exit", flush);
if (isMainThread) {
  process.prependOnceListener("SIGTERM", () => {
    flush();
    if (!process.listenerCount("SIGTERM")) kill(process.pid, "SIGTERM");
  });
} else {
  const { postMessage } = MessagePort.prototype;
  MessagePort.prototype.postMessage = function (...message) {
    flush();
    return postMessage.apply(this, message);
  };
}
