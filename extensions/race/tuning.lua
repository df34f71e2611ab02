-- How a runner moves, in whole units and ticks, so that a page predicts it exactly. Pages get these numbers
-- from the room. Keep every speed under 40, the size of a tile.

return {
  half_width = 12,
  height = 32,
  speed = 9,
  acceleration = 3,
  gravity = 2,
  fall_speed = 24,
  jump_speed = 23,
  spring_speed = 33,
  grip_ticks = 4, -- a jump still works for this long after the edge
}
