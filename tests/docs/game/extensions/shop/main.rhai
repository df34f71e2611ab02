// @sample rust scripts.md#a-script-in-rhai 2
