"""Fuzzes one parser for longer than the tests do, under a memory cap: python -m tests.fuzz csv --seconds 90

With atheris installed, coverage guides it. Each new kind of crash or stall is printed, and its input is kept.
"""

import os
import resource
import signal
import sys
import tempfile
import time
import traceback
from argparse import ArgumentParser
from contextlib import nullcontext
from pathlib import Path
from random import Random

from tests.fuzz.mutations import mutated

try:
    import atheris
except ImportError:
    atheris = None

MAX_MEMORY = 2 << 30
MAX_INPUT = 400_000
STALL_SECONDS = 4


class Stall(BaseException):
    """Not an Exception, so that no parser takes it for bad input."""


class Campaign:
    def __init__(self, target, folder, seconds):
        self.target, self.folder, self.deadline = target, folder, time.process_time() + seconds
        self.inputs, self.faults = 0, set()
        signal.signal(signal.SIGPROF, self._stalled)

    def attempt(self, data):
        if time.process_time() > self.deadline:
            print(f"{self.inputs} inputs, {len(self.faults)} kinds of fault", flush=True)
            os._exit(bool(self.faults))  # libFuzzer takes any other way out for a crash
        self.inputs += 1
        try:
            signal.setitimer(signal.ITIMER_PROF, STALL_SECONDS)
            self.target(data)
            signal.setitimer(signal.ITIMER_PROF, 0)
        except (Exception, Stall) as error:  # noqa: BLE001 (any of them is a finding)
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._report(error, data)

    def _report(self, error, data):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "site-packages" not in frame.filename][-3:]
        if (kind := (type(error), *((frame.filename, frame.lineno) for frame in ours))) not in self.faults:
            self.faults.add(kind)
            (kept := self.folder / f"fault-{len(self.faults)}").write_bytes(data)
            print(f"{kept}: {error!r:.200}", "".join(traceback.format_list(ours)), sep="\n", flush=True)

    def _stalled(self, *_):
        raise Stall(f"one input took over {STALL_SECONDS} CPU seconds")


def main():
    with atheris.instrument_imports(include=["airflow_lineage_provider"]) if atheris else nullcontext():
        from airflow_lineage_provider.cli.main import build_parser
        from tests.fuzz.targets import SEEDS, Targets

        build_parser()

    parser = ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=SEEDS)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time (default: 60)")
    parser.add_argument("--postgres", metavar="URL", help="restore exports into this database, EMPTYING it")
    args = parser.parse_args()

    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    folder, seeds = Path(tempfile.mkdtemp(prefix="fuzz-")), SEEDS[args.target]
    os.environ["AIRFLOW_HOME"] = str(folder)
    campaign = Campaign(getattr(Targets(folder, args.postgres), args.target), folder, args.seconds)
    if atheris:
        _guided(campaign, seeds, folder / "corpus")
    random = Random()
    while True:
        campaign.attempt(mutated(random.choice(seeds), random)[:MAX_INPUT])


def _guided(campaign, seeds, corpus):
    def mutate(data, size, seed):
        random = Random(seed)
        # Most of what coverage keeps is refused at once, so keep going back to the good inputs.
        return mutated(random.choice([data, random.choice(seeds)]), random)[:size]

    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    options = [f"-max_len={MAX_INPUT}", "-len_control=0", "-verbosity=0", f"-artifact_prefix={corpus}/"]
    atheris.Setup([sys.argv[0], str(corpus), *options], campaign.attempt, custom_mutator=mutate)
    atheris.Fuzz()


main()
