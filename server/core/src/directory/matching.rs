//! Puts tickets together. Each in turn, the oldest first, gathers its nearest neighbours in skill.

/// A ticket looks at this many more neighbours than a match has seats, which keeps a search linear.
const SPARE_LOOKS: usize = 64;

pub(super) struct Entry {
    pub size: usize,
    pub skill: f64,
    pub window: f64,
    /// It has waited long enough for a match that is not full.
    pub is_impatient: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub least: usize,
    pub full: usize,
    /// 0 for none.
    pub teams: usize,
}

/// Indices of entries, each with its team.
pub(super) type Match = Vec<(usize, Option<u32>)>;

impl Rules {
    pub fn largest_party(self) -> usize {
        self.full.div_ceil(self.teams.max(1))
    }
}

/// For each entry that is still free, its free neighbours below and above in skill.
struct Line(Vec<[Option<usize>; 2]>);

impl Line {
    fn new(entries: &[Entry]) -> Self {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by(|&a, &b| entries[a].skill.total_cmp(&entries[b].skill));
        let mut links = vec![[None; 2]; entries.len()];
        for pair in order.windows(2) {
            (links[pair[0]][1], links[pair[1]][0]) = (Some(pair[1]), Some(pair[0]));
        }
        Self(links)
    }

    fn remove(&mut self, index: usize) {
        let [below, above] = self.0[index];
        below.into_iter().for_each(|below| self.0[below][1] = above);
        above.into_iter().for_each(|above| self.0[above][0] = below);
    }
}

/// `entries` are the oldest first.
pub(super) fn find_matches(entries: &[Entry], rules: Rules) -> Vec<Match> {
    let (mut line, mut is_taken, mut matches) = (Line::new(entries), vec![false; entries.len()], Vec::new());
    for anchor in 0..entries.len() {
        if is_taken[anchor] || entries[anchor].size > rules.largest_party() {
            continue;
        }
        let Some(found) = settle(entries, gather(entries, &line, anchor, rules), rules) else { continue };
        for &(index, _) in &found {
            is_taken[index] = true;
            line.remove(index);
        }
        matches.push(found);
    }
    matches
}

fn gather(entries: &[Entry], line: &Line, anchor: usize, rules: Rules) -> Vec<usize> {
    let Entry { skill, mut size, mut window, .. } = entries[anchor];
    let (mut group, mut low, mut high, mut next) = (vec![anchor], skill, skill, line.0[anchor]);
    for _ in 0..rules.full + SPARE_LOOKS {
        let distance = |index: usize| (entries[index].skill - skill).abs();
        let sides = (0..2).filter_map(|side| Some((side, next[side]?)));
        let nearest = sides.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)).then(a.1.cmp(&b.1)));
        let Some((side, index)) =
            nearest.filter(|&(_, index)| size < rules.full && distance(index) <= window)
        else {
            break;
        };
        next[side] = line.0[index][side];
        let entry = &entries[index];
        if size + entry.size > rules.full
            || high.max(entry.skill) - low.min(entry.skill) > window.min(entry.window)
        {
            continue;
        }
        group.push(index);
        // One player fits wherever there is a seat.
        if entry.size > 1
            && rules.teams > 0
            && place_parties(entries, &group, rules.full, rules.teams, true).is_none()
        {
            group.pop();
            continue;
        }
        (size, window) = (size + entry.size, window.min(entry.window));
        (low, high) = (low.min(entry.skill), high.max(entry.skill));
    }
    group
}

/// The match that can start now, if need be without the farthest of the group.
fn settle(entries: &[Entry], mut group: Vec<usize>, rules: Rules) -> Option<Match> {
    loop {
        let size: usize = group.iter().map(|&index| entries[index].size).sum();
        if size < rules.least || size < rules.full && !group.iter().any(|&index| entries[index].is_impatient)
        {
            return None;
        }
        if rules.teams == 0 {
            group.sort_unstable();
            return Some(group.into_iter().map(|index| (index, None)).collect());
        }
        if let Some(found) = deal(entries, &group, size, rules.teams) {
            return Some(found);
        }
        group.pop();
    }
}

#[derive(Clone, Copy)]
struct Team {
    free: usize,
    skill: f64,
}

/// Puts an entry in the weakest team that has room or, if `is_tight`, in the fullest.
fn place(entry: &Entry, teams: &mut [Team], is_tight: bool) -> Option<u32> {
    let order = |team: &Team| if is_tight { team.free as f64 } else { team.skill };
    let fitting = teams.iter_mut().zip(1..).filter(|(team, _)| team.free >= entry.size);
    let (team, number) = fitting.min_by(|a, b| order(a.0).total_cmp(&order(b.0)))?;
    team.free -= entry.size;
    team.skill += entry.skill * entry.size as f64;
    Some(number)
}

/// The largest first, into teams that have `size` seats between them.
fn place_parties(
    entries: &[Entry],
    group: &[usize],
    size: usize,
    count: usize,
    is_tight: bool,
) -> Option<(Match, Vec<Team>)> {
    let team = |number| Team { free: size / count + usize::from(number < size % count), skill: 0.0 };
    let mut teams: Vec<_> = (0..count).map(team).collect();
    let mut parties: Vec<_> = group.iter().copied().filter(|&index| entries[index].size > 1).collect();
    parties.sort_by_key(|&index| std::cmp::Reverse(entries[index].size));
    let placed =
        parties.into_iter().map(|index| Some((index, Some(place(&entries[index], &mut teams, is_tight)?))));
    Some((placed.collect::<Option<_>>()?, teams))
}

/// Single players come last, the strongest first, to even out what the parties have left.
fn deal(entries: &[Entry], group: &[usize], size: usize, count: usize) -> Option<Match> {
    let (mut found, mut teams) =
        [false, true].into_iter().find_map(|tight| place_parties(entries, group, size, count, tight))?;
    let mut singles: Vec<_> = group.iter().copied().filter(|&index| entries[index].size == 1).collect();
    singles.sort_by(|&a, &b| entries[b].skill.total_cmp(&entries[a].skill));
    for index in singles {
        found.push((index, Some(place(&entries[index], &mut teams, false)?)));
    }
    found.sort_unstable();
    Some(found)
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn patient(sizes_and_skills: &[(usize, f64)]) -> Vec<Entry> {
        sizes_and_skills
            .iter()
            .map(|&(size, skill)| Entry { size, skill, window: 100.0, is_impatient: false })
            .collect()
    }

    fn teams(entries: &[Entry], full: usize, teams: usize) -> Vec<Vec<(usize, u32)>> {
        let found = find_matches(entries, Rules { least: 2, full, teams }).into_iter();
        found
            .map(|found| found.into_iter().map(|(index, team)| (index, team.unwrap_or(0))).collect())
            .collect()
    }

    #[test]
    fn the_oldest_get_their_nearest_and_teams_are_even() {
        assert_eq!(teams(&patient(&[(1, 0.0); 5]), 2, 0), [[(0, 0), (1, 0)], [(2, 0), (3, 0)]]);
        assert_eq!(teams(&patient(&[(1, 0.0), (1, 90.0), (1, 10.0), (1, 500.0)]), 2, 0), [[(0, 0), (2, 0)]]);
        assert_eq!(
            teams(&patient(&[(1, 40.0), (1, 30.0), (1, 20.0), (1, 10.0)]), 4, 2),
            [[(0, 1), (1, 2), (2, 2), (3, 1)]]
        );
        assert_eq!(teams(&patient(&[(1, 5.0), (1, 5.0), (2, 5.0)]), 4, 2), [[(0, 2), (1, 2), (2, 1)]]);
        let awkward = patient(&[(3, 1.0), (3, 1.0), (2, 1.0), (2, 1.0), (2, 1.0)]);
        assert_eq!(teams(&awkward, 12, 2), [[(0, 1), (1, 1), (2, 2), (3, 2), (4, 2)]]);
    }

    #[test]
    fn every_match_keeps_every_rule() {
        let (mut rng, mut made) = (ChaCha8Rng::seed_from_u64(1), 0);
        for round in 0..500 {
            let teams = rng.random_range(0..4);
            let full = teams.max(1) * rng.random_range(1..6);
            let rules = Rules { least: rng.random_range(1..=full), full, teams };
            let entry = |_| Entry {
                size: rng.random_range(1..4).min(rng.random_range(1..4)),
                skill: rng.random_range(-100.0..400.0),
                window: rng.random_range(0.0..300.0),
                is_impatient: rng.random_bool(0.2),
            };
            let (entries, mut is_taken): (Vec<_>, _) = ((0..40).map(entry).collect(), [false; 40]);
            for found in find_matches(&entries, rules) {
                let each = || found.iter().map(|&(index, _)| &entries[index]);
                let size: usize = each().map(|entry| entry.size).sum();
                assert!(
                    size == full || (rules.least..full).contains(&size) && each().any(|it| it.is_impatient),
                    "{round}"
                );
                let narrowest = each().map(|entry| entry.window).fold(f64::MAX, f64::min);
                assert!(each().all(|a| each().all(|b| a.skill - b.skill <= narrowest)), "{round}");
                let mut sizes = vec![0; teams];
                for &(index, team) in &found {
                    assert!(
                        !std::mem::replace(&mut is_taken[index], true) && team.is_some() == (teams > 0),
                        "{round}"
                    );
                    team.into_iter().for_each(|team| sizes[team as usize - 1] += entries[index].size);
                }
                assert!(
                    sizes.iter().all(|a| sizes.iter().all(|b| a.abs_diff(*b) <= 1)),
                    "{round}: {sizes:?}"
                );
                made += 1;
            }
        }
        assert!(made > 2000, "only {made} matches were made");
    }
}
