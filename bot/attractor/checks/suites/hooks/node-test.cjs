// A reporter for `node --test`.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { openReport } = require("./report.cjs");

const NEVER_RAN = ["hookFailed", "cancelledByParent"];

module.exports = async function* (events) {
  const add = openReport();
  const titles = [];
  const printed = new Map();
  let file;
  let lastError;
  for await (const { type, data } of events) {
    if (type === "test:stderr") {
      const source = path.resolve(data.file);
      printed.set(source, ((printed.get(source) || "") + data.message).slice(-4000));
    } else if (type === "test:start") {
      titles.splice(data.nesting, Infinity, data.name);
      if (data.nesting === 0) file = /^file:/.test(data.file) ? fileURLToPath(data.file) : data.file;
    } else if (type === "test:pass" || type === "test:fail") {
      const { error, type: kind } = data.details;
      const names = [...titles.slice(0, data.nesting), data.name];
      const inherited = error && error.failureType === "subtestsFailed";
      if (error && !inherited) lastError = error.cause || error;
      if (data.nesting === 0 && path.resolve(data.name) === file) {
        if (error && !inherited) add(file, [], "broken", printed.get(file) || error);
      } else if (data.skip !== undefined || data.todo !== undefined) {
        add(file, names, "skipped");
      } else if (kind === "suite") {
        if (error && !inherited) add(file, names, "broken", lastError);
      } else if (error) {
        add(file, names, NEVER_RAN.includes(error.failureType) ? "broken" : "failed", lastError);
      } else {
        add(file, names, "passed");
      }
    }
  }
};
