-- The numbers of the game. Change one and save while you play.
-- Pages get this table as room.vars.tuning, so their prediction follows at once.

return {
  speed = 260, -- of a player, in units a second
  radius = 18, -- of a player or a drone
  health = 100,
  ammo = 40,
  down_seconds = 2, -- from being knocked out to standing up elsewhere
  shield_seconds = 2, -- after standing up

  range = 520, -- of a shot
  damage = 25, -- of a shot, or of a drone that flies into a player
  reload_ticks = 7,

  drone_speed = 130,
  drone_health = 50,
  drone_blast = 80, -- how far it throws the player that it flies into
  drone_return_seconds = 6,

  reach = 38, -- how near a player must come to a pick-up or a chest
  restock_seconds = 10,
  points = { drone = 1, player = 3, chest = 5 },
}
