"""Fixtures for the tests of the report's page."""
import json
import subprocess

import pytest

from support.page import Page
from support.product import TESTS
from support.service import write_service


@pytest.fixture(scope="session")
def page(need):
    """One page of one Chromium, which each test points at a report of its own."""
    with subprocess.Popen([need("node"), TESTS / "browser/driver.cjs"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        if missing := json.loads(driver.stdout.readline())["missing"]:
            need(missing)  # which skips the test, or under CI fails it
        yield Page(driver)


@pytest.fixture
def service(built, tmp_path):
    return write_service(built("plain.c", "-g"), tmp_path / "service.data")


@pytest.fixture
def slower(built, tmp_path):
    return write_service(built("plain.c", "-g"), tmp_path / "slower.data", slow="beta")
