"""The reasons why a dataset will not link. The linker finds them, and a policy treats them as any finding."""

from airflow_lineage_provider.validation.engine.registry import rule

LINK_RULES = {
    code: rule(code, "error", summary, bad=bad, good=good)
    for code, summary, bad, good in (
        (
            "format",
            "The dataset is not in a form that the backend reads.",
            "a Pub/Sub subscription",
            "its topic",
        ),
        (
            "no_connection",
            "The catalog has no connection of the dataset's type.",
            "Glue, never synced",
            "Glue, synced",
        ),
        (
            "connection_mismatch",
            "No connection has the dataset's address.",
            "a mistyped host",
            "the connection's host",
        ),
        (
            "not_crawled",
            "The dataset's connection lists no assets.",
            "a connection alone",
            "a synced connection",
        ),
        ("no_asset", "The connection has no such asset.", "`shop.mart.refundz`", "`shop.mart.refunds`"),
        ("ambiguous", "More than one asset matches.", "`orders`", "`shop.public.orders`"),
    )
}
