// A Mocha reporter. It also loads files one at a time, since Mocha gives up at the first that fails.
"use strict";
const path = require("path");
const { plan, openReport, restoreArguments } = require("./report.cjs");

const loaded = require(process.env.ATTRACTOR_MOCHA);
const Mocha = loaded.Mocha || loaded;
const add = openReport();
const others = new Set(plan.others);
const UNLOADED = "could not be loaded";

function* singly(mocha) {
  restoreArguments();
  const files = mocha.files.filter((file) => !others.has(path.resolve(file)));
  for (const file of files) {
    mocha.files = [file];
    yield (error) => {
      const test = new Mocha.Test(UNLOADED, () => Promise.reject(error));
      mocha.suite.addTest(Object.assign(test, { file: path.resolve(file) }));
    };
  }
  mocha.files = files;
}

const { loadFiles, loadFilesAsync } = Mocha.prototype;
Mocha.prototype.loadFiles = function (done) {
  for (const fail of singly(this)) {
    try {
      loadFiles.call(this);
    } catch (error) {
      fail(error);
    }
  }
  if (done) done();
};
if (loadFilesAsync) {
  Mocha.prototype.loadFilesAsync = async function (options) {
    for (const fail of singly(this)) await loadFilesAsync.call(this, options).catch(fail);
  };
}

function record(test, state, error) {
  const file = test.file || (test.parent && test.parent.file);
  if (test.title === UNLOADED) return add(file, [], "broken", error);
  add(file, test.titlePath ? test.titlePath() : [test.fullTitle()], state, error);
}

module.exports = function (runner, options) {
  runner.on("pass", (test) => record(test, "passed"));
  runner.on("pending", (test) => record(test, "skipped"));
  runner.on("fail", (test, error) => record(test, test.type === "hook" ? "broken" : "failed", error));
  return new Mocha.reporters.Spec(runner, options);
};
