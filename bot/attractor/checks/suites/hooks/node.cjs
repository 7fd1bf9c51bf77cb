// Loaded before every Node program. If that is a test runner, makes it select files and leave a report.
"use strict";
const { spawnSync } = require("child_process");
const fs = require("fs");
const path = require("path");

const LINTERS = /^(eslint|xo|(semi|ts-)?standard|prettier|jshint|tslint|oxlint|@biomejs\/biome)$/;
const UNWANTED = /^(-[bu]|--(no-)?(bail|fail-fast|watch(All)?|ci|json|run|tap|update(Snapshot|-snapshots)?))(=|$)/;
const REPORTING = /^--(reporters?|outputFile(\.\w+)?|test-reporter(-destination)?)(=|$)/;

function without(words, pattern, takesValue) {
  const isValue = (word, before) => pattern.test(before) && !before.includes("=") && takesValue.test(word);
  return words.filter((word, n) => !pattern.test(word) && !isValue(word, words[n - 1] || ""));
}

const calm = (words) => without(words, UNWANTED, /^(\d+|true|false)$/);
const unreported = (words) => without(words, REPORTING, /^[^-]/);

function restart(words, report) {
  const stdio = ["inherit", report ? fs.openSync(report, "a") : "inherit", "inherit"];
  const { status } = spawnSync(process.execPath, words, { stdio });
  if (report) spawnSync("tail", ["-n", "+2", report], { stdio: "inherit" });
  process.exit(status === null ? 1 : status);
}

function jest(words, { files }, report) {
  const patterns = files.map((file) => `${file.replace(/[^\w/]/g, ".")}$`);
  const own = without(calm(words), /^--(outputFile|coverage|passWithNoTests)(=|$)/, /\.json$/);
  const flags = ["--ci", "--bail=0", "--watchAll=false", "--coverage=false", "--passWithNoTests", "--json"];
  return [...own, ...flags, `--outputFile=${report}.json`, ...patterns];
}

function vitest(words, { files }, report) {
  const own = without(unreported(calm(words)), /^--(coverage|passWithNoTests)/, /^(true|false)$/);
  const flags = ["--run", "--bail=0", "--coverage.enabled=false", "--passWithNoTests", "--reporter=default"];
  return [...own, ...flags, "--reporter=json", `--outputFile.json=${report}.json`, ...files];
}

function mocha(words, plan, report, home) {
  process.env.ATTRACTOR_MOCHA = home;
  return [...without(unreported(calm(words)), /^-R$/, /./), "--no-bail", `--reporter=${__dirname}/mocha.cjs`];
}

function tap(words, { root }, report) {
  fs.writeFileSync(`${report}.tap`, `${path.relative(root, process.cwd())}\n`);
  restart([...process.execArgv, process.argv[1], ...words], `${report}.tap`);
}

function builtIn({ files, others }) {
  const given = process.argv.slice(1).map((word) => path.resolve(word));
  const within = (directory) => files.filter((file) => file.startsWith(`${directory}/`));
  const chosen = given.length
    ? given.filter((one) => !others.includes(one)).flatMap((one) => (within(one).length ? within(one) : one))
    : within(process.cwd()).filter((file) => /js$/.test(file));
  const reporters = ["spec", `${__dirname}/node-test.cjs`].flatMap((name) => [
    `--test-reporter=${name}`,
    "--test-reporter-destination=stdout",
  ]);
  const options = without(unreported(calm(process.execArgv)), /^--test-update-snapshots$/, /^$/);
  restart([...reporters, ...options, ...(chosen.length ? chosen : process.argv.slice(1))]);
}

const RUNNERS = {
  jest,
  "jest-cli": jest,
  vitest,
  mocha,
  tap,
  tape: tap,
  ava: (words, ...rest) => tap([...calm(words), "--tap", "--no-fail-fast"], ...rest),
};

function main() {
  // pnpm hands a setting of false to its scripts as an empty one, which a pnpm in them takes for unset.
  for (const name of Object.keys(process.env)) {
    if (name.startsWith("pnpm_config_") && process.env[name] === "false") process.env[name.slice(1)] = "false";
  }
  const script = fs.existsSync(process.argv[1] || "") ? fs.realpathSync(process.argv[1]) : "";
  const [, home, name] = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\//.exec(script) || [];
  const runner = script.endsWith("/react-scripts/scripts/test.js") ? jest : RUNNERS[name];
  const isBuiltIn = process.execArgv.includes("--test");
  if (LINTERS.test(name)) {
    // In `eslint . && mocha`, a complaint about style would leave every test without a result.
    console.log(`${name} is left out of this test run.`);
    process.exit(0);
  }
  // What nyc has instrumented can't be traced back to its lines.
  if (name === "nyc" && process.env.ATTRACTOR_LINES) process.argv.splice(2, 0, "--instrument=false");
  if (!runner && !isBuiltIn) return;
  // Its workers, and runners that the tests themselves start, are left alone.
  delete process.env.ATTRACTOR_NODE;
  const { plan, newReport, restoreArguments } = require("./report.cjs");
  if (runner === jest) setImmediate(restoreArguments);
  if (isBuiltIn) builtIn(plan);
  process.argv.push(...runner(process.argv.splice(2), plan, newReport(), home));
}

if (process.env.ATTRACTOR_NODE) main();
if (process.env.ATTRACTOR_LINES) require("./lines.cjs");
