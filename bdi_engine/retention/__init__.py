"""The life of a store's data: restoring it, forgetting and erasing a source, and pruning history."""
