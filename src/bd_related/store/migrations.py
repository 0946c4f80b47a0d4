"""The archive's format. Its version is the number of migrations that it has had; one is never changed or removed."""

MIGRATIONS = {
    "create_tickets": """
        CREATE TABLE tickets (
            id VARCHAR, title VARCHAR, status VARCHAR, departed BOOLEAN, has_erased BOOLEAN, seen UBIGINT, record JSON
        );
        CREATE TABLE recoveries (depth VARCHAR, tickets INTEGER, seconds DOUBLE, finished TIMESTAMP);
    """,
    "add_erased_view": """
        CREATE VIEW erased AS
        SELECT id AS ticket, item ->> 'field' AS field, item ->> 'text' AS text,
               make_timestamp(CAST((item ->> 'dated')::DOUBLE * 1e6 AS BIGINT)) AS dated
        FROM (SELECT id, unnest(json_extract(record, '$.erased[*]')) AS item FROM tickets);
    """,
}
