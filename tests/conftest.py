"""Gives every folder's tests the harness's fixtures."""

from harness.fixtures import compile_cuda, pytest_addoption, pytest_runtest_setup, warpglass

__all__ = ["compile_cuda", "pytest_addoption", "pytest_runtest_setup", "warpglass"]
