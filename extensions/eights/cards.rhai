// Cards, and which may follow which. A card is a text such as "Q-hearts".

fn rank(card) {
    card.split("-")[0]
}

fn suit(card) {
    card.split("-")[1]
}

fn is_wild(card) {
    rank(card) == asset("deck.toml").wild_rank
}

// `suit_to_follow` is the suit of `top`, unless that is a wild card and its player named another.
fn can_follow(card, top, suit_to_follow) {
    is_wild(card) || suit(card) == suit_to_follow || rank(card) == rank(top)
}

fn full_deck() {
    let deck = asset("deck.toml");
    let cards = [];
    for suit in deck.suits {
        for rank in deck.ranks {
            cards.push(`${rank}-${suit}`);
        }
    }
    cards
}

// The room's generator is cryptographic, so no player can work out the order from the cards they see.
fn shuffled(room, cards) {
    let result = [];
    for card in cards {
        result.insert(room.random(0, result.len()), card);
    }
    result
}
