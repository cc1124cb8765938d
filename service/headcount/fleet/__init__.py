"""Who runs which camera: the roster of workers, and their leases."""
