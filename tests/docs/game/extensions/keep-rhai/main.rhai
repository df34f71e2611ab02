// @sample rust behaviours.md#behaviours

fn chase() {}
