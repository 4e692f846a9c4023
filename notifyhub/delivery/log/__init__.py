"""The log: partitioned tables that hold the messages which have settled."""
