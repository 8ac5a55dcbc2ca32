"""`pytest --argus` and JUnit XML."""

from xml.etree import ElementTree

from support import chain, cli, python, script, traced, typo


def test_pytest_fails_exactly_the_tests_with_detections():
    script("app = chain(typo).compile()", "conftest.py")
    script(
        """
        import pytest
        from conftest import app

        def test_silent():
            app.invoke({})

        def test_own_watcher():
            argus.ArgusWatcher(graph := chain(typo))
            graph.compile().invoke({})

        def test_healthy():
            chain(fine).compile().invoke({})

        @pytest.mark.argus_allow("unknown_field")
        def test_allowed():
            app.invoke({})

        def test_expected_crash():
            with pytest.raises(KeyError):
                chain(("read", lambda state: state["data"])).compile().invoke({})
        """,
        "test_agent.py",
    )
    assert python("-m", "pytest").returncode == 0
    output = python("-m", "pytest", "--argus", "-rf").stdout
    failed = [
        line.split("::")[1].split()[0] for line in output.splitlines() if line.startswith("FAILED")
    ]
    assert failed == ["test_silent", "test_own_watcher"]
    assert "went wrong at node `typo`" in output


def test_junit_keeps_text_as_text():
    def crash(state):
        return {'<a b="c">\x00\x1b&]]>': 1}

    traced(chain(crash))
    assert cli("check", "--junit", "out.xml").returncode == 1
    assert '<a b="c">' in ElementTree.parse("out.xml").find(".//failure").get("message")
    traced(chain(typo), rules={"unknown_field": "off"})
    assert cli("check", "last", "--junit", "out.xml").returncode == 0
    assert ElementTree.parse("out.xml").find("testsuite").get("failures") == "0"
