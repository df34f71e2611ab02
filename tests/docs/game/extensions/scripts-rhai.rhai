fn cmd_pick_up(room, user) {
    user.secret.bag = [];
    // @sample rust scripts.md#the-two-languages
    bag
}
