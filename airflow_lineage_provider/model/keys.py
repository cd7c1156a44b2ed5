"""The catalog's keys, which the page also uses as node IDs.

A key is a 64-bit hash of a name. That spares a look-up before every insert, and an index over long names.
The chance of any collision among ten million names is three in a million.
"""

from hashlib import blake2b
from struct import Struct

from airflow_lineage_provider.model.dataset import DatasetId
from airflow_lineage_provider.model.job import JobId

_new_hash = blake2b(digest_size=8).copy
_unpack = Struct(">q").unpack


def key(name: str) -> int:
    hashed = _new_hash()
    hashed.update(name.encode("utf-8", "surrogatepass"))
    number: int = _unpack(hashed.digest())[0]
    return number


def dataset_key(dataset: DatasetId) -> int:
    return key(f"{dataset.namespace}\0{dataset.name}")


def owned_job_key(source: str, name: str) -> int:
    return key(f"{source}\0{name}")


def job_key(job: JobId) -> int:
    return owned_job_key(job.source, job.name) if job.source else key(f"\0{job.namespace}\0{job.name}")
