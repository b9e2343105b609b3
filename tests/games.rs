//! The games against their rules, played out by minimax.

mod common;

use common::{ask, engine};
use fastrand::Rng;
use modmill::ErrorKind;
use serde_json::{Value, json};
use std::collections::HashMap;

type Position = Vec<u64>;

/// Decides positions from the moves alone.
struct Minimax<F> {
    moves: F,
    /// Whether a player who cannot move has won.
    misere: bool,
    known: HashMap<Position, bool>,
}

impl<F: Fn(&Position) -> Vec<Position>> Minimax<F> {
    fn new(moves: F, misere: bool) -> Self {
        Self { moves, misere, known: HashMap::new() }
    }

    fn first_wins(&mut self, position: &Position) -> bool {
        if let Some(&wins) = self.known.get(position) {
            return wins;
        }
        let options = (self.moves)(position);
        let wins = if options.is_empty() { self.misere } else { options.iter().any(|option| !self.first_wins(option)) };
        self.known.insert(position.clone(), wins);
        wins
    }
}

fn winner(first_wins: bool) -> &'static str {
    if first_wins { "first" } else { "second" }
}

fn subsets(items: u64) -> impl Iterator<Item = Position> {
    (0..1u64 << items).map(move |mask| (0..items).filter(|item| mask >> item & 1 == 1).collect())
}

/// The ways to cut `total` into so many ascending parts of at least `least`.
fn cuts(total: u64, parts: u32, least: u64) -> Vec<Position> {
    if parts == 0 {
        return if total == 0 { vec![vec![]] } else { vec![] };
    }
    let with_first =
        |first| cuts(total - first, parts - 1, first).into_iter().map(move |rest| [vec![first], rest].concat());
    (least..=total).flat_map(with_first).collect()
}

/// What one component can become, each ascending.
fn options(game: &str, n: u64) -> Vec<Position> {
    let take = |takes: &mut dyn Iterator<Item = u64>| -> Vec<Position> {
        takes.filter(|&take| take <= n).map(|take| if take == n { vec![] } else { vec![n - take] }).collect()
    };
    let numbers = |list: &str| -> Position { list.split(',').map(|number| number.parse().unwrap()).collect() };
    match game.split_once(':').unwrap_or((game, "")) {
        ("nim", _) => take(&mut (1..=n)),
        ("squares", _) => take(&mut (1..=n).map(|root| root * root)),
        ("take-away", most) => take(&mut (1..=most.parse().unwrap())),
        ("subtract", takes) => take(&mut numbers(takes).into_iter()),
        ("grundy", _) => cuts(n, 2, 1).into_iter().filter(|parts| parts[0] != parts[1]).collect(),
        ("lasker", _) => [take(&mut (1..=n)), cuts(n, 2, 1)].concat(),
        ("take-and-break", _) => (0..n).flat_map(|i| (i..n).map(move |j| vec![i, j])).collect(),
        ("coins", most) => subsets(n).filter(|set| set.len() < most.parse().unwrap()).collect(),
        ("ruler", _) => (0..=n).map(|first| (first..n).collect()).collect(),
        ("coin-offsets", sets) => {
            sets.split('/').filter_map(|set| numbers(set).iter().rev().map(|&by| n.checked_sub(by)).collect()).collect()
        }
        _ => options_by_code(game, n),
    }
}

/// Bit k of digit t allows taking t stones and leaving k heaps.
fn options_by_code(code: &str, n: u64) -> Vec<Position> {
    let digits = code.chars().filter(|&letter| letter != '.').map(|letter| letter.to_digit(16).unwrap());
    let mut options = Vec::new();
    for (take, digit) in (0..=n).zip(digits) {
        for parts in (0..4).filter(|parts| digit >> parts & 1 == 1) {
            options.extend(cuts(n - take, parts, 1));
        }
    }
    options
}

/// Equal components cancel, by copying the opponent's moves; that keeps the search finite and small.
fn after_move(position: &Position, component: usize, parts: &Position) -> Position {
    let mut all = [&position[..component], &position[component + 1..], parts].concat();
    all.sort_unstable();
    all.chunk_by(|a, b| a == b).filter(|run| run.len() % 2 == 1).map(|run| run[0]).collect()
}

const GAMES: [&str; 19] = [
    "0.77",
    "0.137",
    "0.6",
    "4.3",
    "0.3F",
    "8.1C",
    "nim",
    "squares",
    "take-away:3",
    "subtract:2,5",
    "grundy",
    "lasker",
    "take-and-break",
    "coins:1",
    "coins:2",
    "coins:3",
    "coins:5",
    "ruler",
    "coin-offsets:1,2/2,4/3",
];

#[test]
fn sums_give_the_least_move_that_wins() {
    let mut engine = engine();
    let mut random = Rng::with_seed(1);
    for game in GAMES {
        let table: Vec<Vec<Position>> = (0..10).map(|n| options(game, n)).collect();
        let moves = |position: &Position| {
            let of_component = |(at, &n): (usize, &u64)| -> Vec<_> {
                table[n as usize].iter().map(|parts| after_move(position, at, parts)).collect()
            };
            position.iter().enumerate().flat_map(of_component).collect()
        };
        let mut minimax = Minimax::new(moves, false);
        for _ in 0..150 {
            let position: Position = (0..random.usize(..4)).map(|_| random.u64(..10)).collect();
            let least = position.iter().enumerate().find_map(|(at, &n)| {
                let wins =
                    table[n as usize].iter().filter(|parts| !minimax.first_wins(&after_move(&position, at, parts)));
                wins.min().map(|parts| json!({"component": at, "to": parts}))
            });
            let answer = ask(&mut engine, &json!({"op": "game-sum", "game": game, "positions": position}));
            assert_eq!(answer["winner"], winner(least.is_some()), "{game} {position:?}");
            assert_eq!(answer.get("move"), Some(&json!(least)), "{game} {position:?}");
        }
    }
}

/// Too large for minimax, so the rules are written out as a graph, whose moves are found by looking at them all.
#[test]
fn closed_forms_and_periods_agree_with_the_game_written_out() {
    let mut engine = engine();
    let mut random = Rng::with_seed(2);
    for game in GAMES {
        let len = match game {
            "0.77" | "0.137" | "subtract:2,5" => 260,
            _ if game.starts_with("coins") => 13,
            _ => 45,
        };
        let moves: Vec<_> = (0..len).map(|n| options(game, n)).collect();
        let values = ask(&mut engine, &json!({"op": "sg-graph", "moves": moves}))["values"].clone();
        let table = ask(&mut engine, &json!({"op": "sg-table", "game": game, "len": len}));
        assert_eq!(table["values"], values, "{game}");
        for prefix in 1..14.min(len as usize) {
            let values: Position = serde_json::from_value(json!(values.as_array().unwrap()[..prefix])).unwrap();
            let row = &ask(&mut engine, &json!({"op": "sg-sweep", "games": [game], "len": prefix}))[0];
            let max = values.iter().max();
            assert_eq!(row["max"], json!(max), "{game}");
            assert_eq!(row["max_at"], json!(values.iter().position(|value| Some(value) == max)), "{game}");
        }
        let splits = moves.iter().flatten().any(|parts| parts.len() > 1);
        for convention in ["normal", "normal", "normal", "anti", "every"].repeat(6) {
            let positions: Position = (0..3).map(|_| random.u64(..len)).collect();
            let job = |key: &str, rules: Value| json!({"op": "game-sum", key: rules, "positions": positions, "convention": convention});
            if convention == "normal" || !splits {
                let written_out = ask(&mut engine, &job("moves", json!(moves)));
                assert_eq!(
                    ask(&mut engine, &job("game", json!(game))),
                    written_out,
                    "{game} {positions:?} {convention}"
                );
            }
        }
    }
}

#[test]
fn positions_reach_the_largest_word() {
    let mut engine = engine();
    let mut random = Rng::with_seed(3);
    let mut sum = |game: &str, positions: &[u64], convention: &str| {
        ask(&mut engine, &json!({"op": "game-sum", "game": game, "positions": positions, "convention": convention}))
    };
    for game in ["0.77", "nim", "lasker", "take-away:7", "take-and-break", "coins:2", "coins:3"] {
        let mut moves_checked = 0;
        for round in 0..40 {
            let position = vec![u64::MAX - round, random.u64(..), random.u64(..)];
            let answer = sum(game, &position, "normal");
            if answer["grundy"] == 0 {
                continue;
            }
            let component = answer["move"]["component"].as_u64().unwrap() as usize;
            // Large numbers come as strings.
            let number = |part: &Value| part.to_string().trim_matches('"').parse().unwrap();
            let parts: Position = answer["move"]["to"].as_array().unwrap().iter().map(number).collect();
            assert!(parts.iter().all(|&part| part < position[component]), "{game} {position:?}: {answer}");
            assert_eq!(sum(game, &after_move(&position, component, &parts), "normal")["grundy"], 0);
            moves_checked += 1;
        }
        assert!(moves_checked >= 20, "{game}: {moves_checked}");
    }
    for _ in 0..40 {
        let positions = [random.u64(..), random.u64(..)];
        assert_eq!(sum("subtract:1,2,3", &positions, "every"), sum("take-away:3", &positions, "every"));
    }
    let unsolved = json!({"op": "game-sum", "game": "0.007", "positions": [u64::MAX]});
    assert_eq!(engine.run(&unsolved.to_string()).unwrap_err().kind(), ErrorKind::Limit);
}

fn nim_moves(variant: &str, heaps: &Position) -> Vec<Position> {
    let moved = |from: usize, to: Option<usize>, stones: u64| {
        let mut after = heaps.clone();
        after[from] -= stones;
        if let Some(to) = to {
            after[to] += stones;
        }
        after
    };
    let takes = (0..heaps.len()).flat_map(|from| (1..=heaps[from]).map(move |stones| (from, stones)));
    match variant {
        "staircase" => takes.map(|(from, stones)| moved(from, from.checked_sub(1), stones)).collect(),
        "staircase-any" => (takes.filter(|&(_, stones)| stones == 1))
            .flat_map(|(from, _)| (0..=from).map(move |step| (from, step.checked_sub(1))))
            .map(|(from, to)| moved(from, to, 1))
            .collect(),
        "moore" => nim_moves("normal", heaps)
            .into_iter()
            .flat_map(|once| [nim_moves("normal", &once), vec![once]].concat())
            .collect(),
        _ => takes.map(|(from, stones)| moved(from, None, stones)).collect(),
    }
}

#[test]
fn nim_moves_are_legal_and_win() {
    let mut engine = engine();
    let mut random = Rng::with_seed(4);
    for variant in ["normal", "misere", "moore", "staircase", "staircase-any"] {
        let mut minimax = Minimax::new(|heaps: &Position| nim_moves(variant, heaps), variant == "misere");
        for _ in 0..300 {
            let heaps: Position = (0..random.usize(..5)).map(|_| random.u64(..6)).collect();
            let mut job = json!({"op": "nim", "heaps": heaps, "variant": variant});
            if variant == "moore" {
                job["k"] = 2.into();
            }
            let answer = ask(&mut engine, &job);
            assert_eq!(answer["winner"], winner(minimax.first_wins(&heaps)), "{job}");
            let winning: Vec<Value> = nim_moves(variant, &heaps)
                .iter()
                .filter(|after| !minimax.first_wins(after))
                .map(|after| json!(after))
                .collect();
            let allowed = if variant == "moore" { &winning[..] } else { &winning[..winning.len().min(1)] };
            if allowed.is_empty() {
                assert_eq!(answer.get("move"), Some(&Value::Null), "{job}");
            } else {
                assert!(allowed.contains(&answer["move"]), "{job}: {answer}");
            }
        }
    }
}

#[test]
fn hunger_opens_a_winning_set() {
    // The stones in each box, and last the set of open boxes.
    let moves = |position: &Position| {
        let (&open, boxes) = position.split_last().unwrap();
        let more_open =
            (open + 1..1 << boxes.len()).filter(|more| more & open == open).map(|more| [boxes, &[more]].concat());
        let is_from_open = |after: &Position| (0..boxes.len()).all(|at| after[at] == boxes[at] || open >> at & 1 == 1);
        let takes = nim_moves("normal", &boxes.to_vec()).into_iter().filter(is_from_open);
        more_open.chain(takes.map(|after| [after, vec![open]].concat())).collect()
    };
    let mut engine = engine();
    let mut random = Rng::with_seed(5);
    let mut minimax = Minimax::new(moves, false);
    for _ in 0..300 {
        let boxes: Position = (0..random.usize(..5)).map(|_| random.u64(..8)).collect();
        let answer = ask(&mut engine, &json!({"op": "nim", "heaps": boxes, "variant": "hunger"}));
        let first_wins = minimax.first_wins(&[&boxes[..], &[0]].concat());
        assert_eq!(answer["winner"], winner(first_wins), "{boxes:?}");
        assert_eq!(answer["move"].is_array(), first_wins, "{boxes:?}");
        if let Some(opened) = answer["move"].as_array() {
            let open = opened.iter().map(|index| 1 << index.as_u64().unwrap()).sum();
            assert!(!minimax.first_wins(&[&boxes[..], &[open]].concat()), "{boxes:?}");
        }
    }
}

#[test]
fn hackenbush_agrees_with_deleting_edges() {
    let mut engine = engine();
    let mut random = Rng::with_seed(6);
    for _ in 0..200 {
        let edges: Vec<[usize; 2]> = (0..8).map(|_| [random.usize(..7), random.usize(..7)]).collect();
        // The value of each subset of the edges, from the definition.
        let mut values: Vec<u64> = Vec::new();
        for present in 0..1usize << edges.len() {
            let kept = || (0..edges.len()).filter(move |edge| present >> edge & 1 == 1);
            let touches = |grounded: u32, edge: usize| edges[edge].iter().any(|end| grounded >> end & 1 == 1);
            let spread = |grounded, edge: usize| {
                let [a, b] = edges[edge];
                if touches(grounded, edge) { grounded | 1 << a | 1 << b } else { grounded }
            };
            // The set of vertices that the kept edges join to the root.
            let grounded = (0..edges.len()).flat_map(|_| kept()).fold(1, spread);
            let options: Position =
                kept().filter(|&edge| touches(grounded, edge)).map(|edge| values[present ^ 1 << edge]).collect();
            values.push((0..).find(|value| !options.contains(value)).unwrap());
        }
        let answer = ask(&mut engine, &json!({"op": "hackenbush", "n": 7, "edges": edges, "root": 0}));
        assert_eq!(answer["grundy"], *values.last().unwrap(), "{edges:?}");
    }
}

#[test]
fn depth_does_not_use_the_stack() {
    let mut engine = engine();
    let n = 300_000;
    let edges: Vec<[u64; 2]> = (1..n).map(|vertex| [vertex - 1, vertex]).collect();
    assert_eq!(ask(&mut engine, &json!({"op": "hackenbush", "n": n, "edges": edges, "root": 0}))["grundy"], n - 1);
    let moves: Vec<Position> = (1..=n).map(|next| (next..n).take(1).collect()).collect();
    assert_eq!(ask(&mut engine, &json!({"op": "sg-graph", "moves": moves}))["steps"][0], n - 1);
}

#[test]
fn own_rules_play_like_the_games_that_they_spell_out() {
    let mut engine = engine();
    let kayles = json!([{"for": "t=1..min(2,n) a=0..n-t", "to": ["a", "n-t-a"]}]);
    let subtraction = json!([{"for": "t=1,3,4", "if": "t<=n", "to": ["n-t"]}]);
    for (rules, name, convention) in [
        (&kayles, "0.77", "normal"),
        (&subtraction, "subtract:1,3,4", "every"),
        (&subtraction, "subtract:1,3,4", "anti"),
    ] {
        let sums = |game: Value| json!({"op": "game-sum", "for": "x=0..20 y=0..x", "game": game, "positions": ["$x", "$y"], "convention": convention});
        assert_eq!(ask(&mut engine, &sums(rules.clone())), ask(&mut engine, &sums(name.into())), "{name}");
    }
    // Here `$n` is the table's n, and a bare `n` is the heap.
    let table = json!({"op": "sg-table", "for": "n=1..2", "len": 4, "pick": "values", "game": [{"for": "t=1..min(n,$n)", "to": ["n-t"]}]});
    assert_eq!(ask(&mut engine, &table), json!([[0, 1, 0, 1], [0, 1, 2, 0]]));
}
