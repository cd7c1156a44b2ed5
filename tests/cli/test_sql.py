def test_the_json_lists_tables_columns_and_row_columns(cli, tmp_path):
    (tmp_path / "a.sql").write_text(
        "INSERT INTO mart.daily (amount) SELECT sum(total) FROM orders WHERE paid"
    )
    result = cli(
        "sql", tmp_path / "a.sql", "--default-database=shop", "--default-schema=public", "--format=json"
    )
    tables = {"source": "shop.public.orders", "target": "shop.mart.daily"}
    edge = {"source_column": "total", "target_column": "amount", "type": "DIRECT", "subtype": "AGGREGATION"}
    assert result.code == 0
    assert result.json == {
        "inputs": ["shop.public.orders"],
        "outputs": ["shop.mart.daily"],
        "columns": [tables | edge],
        "row_columns": [tables | {"source_column": "paid", "subtype": "FILTER"}],
        "warnings": [],
    }
