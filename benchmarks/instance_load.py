"""Loading instances, against the import baseline for the bibs whose words they have."""

from pathlib import Path
from uuid import UUID

import orjson

from benchmarks.harness import Bench, Post, Ways, benchmark, each_interface
from benchmarks.marc_data import file_of, pymarc_baseline, records, unseen
from catalog.keys import BIB
from catalog.rules import map_record


@benchmark
def instance_load(bench: Bench) -> None:
    for size, interface in each_interface(bench.part(100)):
        path = _instances(bench, size)
        page, api = Post("/instances/load/", file=path), Post("/api/instances/loads", file=path)
        measured = bench.run(interface, Ways(page, api, ("load_instances", path)), created=size)
        bench.report("Instance load", interface, size, measured, baseline=pymarc_baseline(file_of(bench, BIB, size)))


def _instances(bench: Bench, count: int) -> Path:
    """New instances, each continuing the one before."""
    path = bench.folder / "instances.jsonl"
    with path.open("wb") as out:
        for number, record in enumerate(records(bench.shared_data, BIB, count), unseen()):
            texts = {name: [value.text for value in values] for name, values in map_record(record, BIB).items()}
            instance = {
                "id": UUID(int=number),
                "title": texts.get("title", ["Untitled"])[0],
                "contributors": [{"name": name} for name in texts.get("contributors", ())],
                "subjects": texts.get("subjects", []),
                "precedingTitles": [{"precedingInstanceId": UUID(int=number - 1)}],
            }
            out.write(orjson.dumps(instance) + b"\n")
    return path
