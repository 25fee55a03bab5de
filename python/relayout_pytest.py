"""pytest's options --relayout-check and --relayout-audit. Without them, nothing is imported."""

from collections.abc import Generator
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("relayout")
    group.addoption(
        "--relayout-check",
        action="store_true",
        help="fail a test that launches a Triton kernel with a race or the like",
    )
    group.addoption(
        "--relayout-audit",
        action="store_true",
        help="fail a test whose kernels have a conversion that Triton lowers wrongly",
    )


def pytest_configure(config: pytest.Config) -> None:
    races, conversions = config.getoption("relayout_check"), config.getoption("relayout_audit")
    if races or conversions:
        config.pluginmanager.register(Checker(races, conversions))


class Checker:
    def __init__(self, races: bool, conversions: bool) -> None:
        from relayout_triton import _checks

        self.checks = _checks
        _checks.enable_checks(races, conversions)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        seen: list[Any] = []
        self.checks.listeners.append(seen.append)
        try:
            result = yield
        finally:
            self.checks.listeners.pop()
        distinct = list(dict.fromkeys(seen))
        for launch in distinct:
            if launch.check.verdict == "unknown":
                item.warn(self.checks.KernelWarning(str(launch)))
        if refuted := [str(each) for each in distinct if each.check.verdict == "refuted"]:
            pytest.fail("\n".join(refuted), pytrace=False)
        return result

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        verdicts = [launch.check.verdict for launch in self.checks.launches()]
        counts = (f"{verdicts.count(each)} {each}" for each in ("proved", "refuted", "unknown"))
        terminalreporter.write_line(f"relayout, in this process: {', '.join(counts)}")
