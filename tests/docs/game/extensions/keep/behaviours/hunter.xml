<!-- @sample xml behaviours.md#xml -->
