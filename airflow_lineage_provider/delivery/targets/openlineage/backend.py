"""Where an HTTP lineage backend is, and how to authenticate to it."""

from dataclasses import dataclass, field

DEFAULT_PATH = "/api/v1/lineage"


@dataclass(frozen=True)
class HttpBackend:
    """An OpenLineage HTTP endpoint. TLS is always verified."""

    origin: str
    """Scheme, host and port, such as `https://marquez:5000`."""
    path: str = DEFAULT_PATH
    ca_file: str | None = None
    """A PEM file with the private CA that signed the backend's certificate."""
    token: str | None = field(default=None, repr=False)
    access_key: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    timeout: float = 10

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def headers(self) -> dict[str, str]:
        if self.access_key and self.secret_key:
            return {"accessKey": self.access_key, "secretKey": self.secret_key}
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}
