"""Fixtures that stop what a test started: `exporter = start(Exporter(folder))`."""

from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")


def stack_of_processes():
    with ExitStack() as stack:
        yield stack.enter_context


start = pytest.fixture(stack_of_processes, name="start")
module_start = pytest.fixture(stack_of_processes, name="module_start", scope="module")
