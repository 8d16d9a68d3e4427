"""INTERIM: tables that will be moved into `schema.py`."""


class TablesD:
    """Declare each as `name = TableOf(RowClass)`."""
