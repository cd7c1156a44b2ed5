"""The catalog's keys, which the page also uses as node IDs.

A key is a 64-bit hash of a name. That spares a look-up before every insert, and an index over long names.
The chance of any collision among ten million names is three in a million.
"""

from hashlib import blake2b

from airflow_lineage_provider.model.dataset import DatasetId
from airflow_lineage_provider.model.job import JobId


def key(name: str) -> int:
    digest = blake2b(name.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def dataset_key(dataset: DatasetId) -> int:
    return key(f"{dataset.namespace}\0{dataset.name}")


def owned_job_key(source: str, name: str) -> int:
    return key(f"{source}\0{name}")


def job_key(job: JobId) -> int:
    return owned_job_key(job.source, job.name) if job.source else key(f"\0{job.namespace}\0{job.name}")
