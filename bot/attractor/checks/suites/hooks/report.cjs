// Writes cases from inside the project's own Node.
"use strict";
const { openSync, writeSync } = require("fs");
const path = require("path");
const plan = require("./plan.json");

const given = process.argv.slice(2);
const { stringify } = JSON;
const newReport = () => `${plan.reports}/${process.pid}-${process.hrtime().join("-")}`;
const whole = (text) => Buffer.from(text).toString();

function describe(error) {
  if (!error || !error.stack) return String((error && error.message) || error);
  const stack = String(error.stack).replace(/^[^\n]*:\d+\n[^\n]*\n *\^+\n+/, "");
  return stack.includes(error.message) ? stack : `${error.name}: ${error.message}\n${stack}`;
}

function openReport() {
  const descriptor = openSync(`${newReport()}.cases`, "a");
  return (location, titles, state, error) => {
    const inside = location && location.startsWith(`${plan.root}/`);
    const file = inside ? path.relative(plan.root, location) : "";
    const id = whole([file, ...titles].filter(Boolean).join(" > ").split(`${plan.root}/`).join(""));
    writeSync(descriptor, `${stringify({ id, file, state, message: error ? whole(describe(error)) : "" })}\n`);
  };
}

// Tests that run in the runner's own process may parse its arguments.
const restoreArguments = () => process.argv.splice(2, Infinity, ...given);

module.exports = { plan, newReport, openReport, restoreArguments };
