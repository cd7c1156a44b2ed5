"""Measures work in function calls, which a busy machine does not change."""

import cProfile


def calls(function, *arguments):
    with cProfile.Profile() as profile:
        function(*arguments)
    return sum(entry.callcount for entry in profile.getstats())
