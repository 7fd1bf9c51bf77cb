from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.checks.suites.junit import junit_cases
from tests.checks.suites.states import states

SUREFIRE = """<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="p.ATest$Inner">
  <testcase name="thrown" classname="p.ATest" time="0.002">
    <error message="boo" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: boo
\tat p.ATest.thrown(ATest.java:6)]]></error>
    <system-out><![CDATA[<!DOCTYPE html><!ENTITY a "b">]]></system-out>
  </testcase>
  <testcase name="waits" classname="p.ATest">
    <error message="no server" type="java.io.IOException">\tat p.ATest.setUp(ATest.java:3)</error>
  </testcase>
  <testcase name="later" classname="p.ATest"><skipped message="is @Disabled"/></testcase>
</testsuite>"""


def test_an_exception_in_a_tests_body_is_a_failure_and_one_in_its_set_up_is_not():
    assert states(junit_cases(SUREFIRE, "/r")) == {
        "p.ATest::thrown": "failed",
        "p.ATest::waits": "broken",
        "p.ATest::later": "skipped",
    }


@pytest.mark.parametrize("opening", ["", "<!-- <testsuite> -->"])
def test_a_report_that_declares_entities_gives_no_cases(opening):
    report = f'{opening}<!DOCTYPE t [<!ENTITY a "aaa">]><testsuite><testcase name="&a;"/></testsuite>'
    assert not list(junit_cases(report, "/r"))


@given(st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1), st.integers(1, 60))
def test_any_name_comes_back_from_junit_and_a_cut_report_gives_nothing(name, cut):
    report = f"<testsuites><testsuite><testcase name={quoteattr(name)}/></testsuite></testsuites>"
    assert states(junit_cases(report, "/root")) == {name: "passed"}
    assert not list(junit_cases(report[:-cut], "/root"))
