from tests.checks.suites.states import states

REPORT = '<testsuite name="p.{0}"><testcase classname="p.{0}" name="sum">{1}</testcase></testsuite>'


def test_only_reports_that_this_run_of_maven_wrote_count(project):
    project.write(
        {
            "core/src/test/java/p/NewTest.java": "",
            "core/target/surefire-reports/TEST-p.OldTest.xml": REPORT.format("OldTest", ""),
            "new.xml": REPORT.format("NewTest", '<failure message="3"/>'),
            "mvnw": 'echo "$@" "$MAVEN_OPTS"; sleep 0.02; cp new.xml core/target/surefire-reports/TEST-n.xml',
        }
    )
    results = project.run("sh ./mvnw test", ["core/src/test/java/p/NewTest.java"])
    assert states(results.cases) == {"core::p.NewTest::sum": "failed"}
    assert results.cases["core::p.NewTest::sum"].file == "core/src/test/java/p/NewTest.java"
    assert {"-o", "-Dtest=NewTest*"} <= set(results.output.split())
    assert results.exit_code == 1
