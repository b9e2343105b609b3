//! Merges small like requests into stacks before a round, and splits the stacks' replies afterwards.
//!
//! A round is cut into *sections* of consecutive requests, and each section makes its own stacks. So the threads share
//! all that is done for each request, freeing it included, and there are enough stacks for all workers.

use super::{Reply, verify};
use crate::error::Result;
use crate::kernel::{Request, Response, StackKey};
use rayon::ThreadPool;
use rayon::prelude::*;
use std::collections::HashMap;

/// Fewer like requests than this gain less by merging than it costs.
const LEAST_STACKED: usize = 4;
const SECTIONS_PER_THREAD: usize = 4;
/// A shorter section is not worth another thread, and its stacks would not fill the vectors.
const LEAST_SECTION_LEN: usize = 256;

/// What is kept of consecutive requests while their stacks are computed.
struct Section {
    /// For each request, the index of its stack; `None` if it goes alone.
    stack_indices: Vec<Option<usize>>,
    /// The members of each stack.
    stacks: Vec<Vec<Request>>,
    /// How many requests stand for it in the round: those that go alone, and then one for each stack.
    merged_len: usize,
}

/// Answers the requests through `answer`, which gets stacks in the place of those that can merge.
pub fn merged(
    pool: &ThreadPool,
    requests: Vec<Request>,
    answer: impl FnOnce(Vec<Request>) -> Vec<Result<Reply>>,
) -> Vec<Result<Reply>> {
    if requests.iter().filter_map(stack_key).nth(LEAST_STACKED - 1).is_none() {
        return answer(requests);
    }
    if requests.len() <= LEAST_SECTION_LEN {
        return merged_here(requests, answer);
    }
    let count = requests.len();
    let section_len = count.div_ceil(SECTIONS_PER_THREAD * pool.current_num_threads()).max(LEAST_SECTION_LEN);
    let (sections, merged): (Vec<Section>, Vec<Vec<Request>>) =
        pool.install(|| requests.into_par_iter().chunks(section_len).map(Section::merge).unzip());

    let mut replies = answer(merged.into_iter().flatten().collect()).into_iter();
    let replies: Vec<Vec<_>> =
        sections.iter().map(|section| replies.by_ref().take(section.merged_len).collect()).collect();
    let by_section: Vec<Vec<_>> = pool
        .install(|| sections.into_par_iter().zip(replies).map(|(section, replies)| section.split(replies)).collect());
    let mut answers = Vec::with_capacity(count);
    for mut of_section in by_section {
        answers.append(&mut of_section);
    }
    answers
}

/// Like [`merged`], as one section on the calling thread.
pub fn merged_here(
    requests: Vec<Request>,
    answer: impl FnOnce(Vec<Request>) -> Vec<Result<Reply>>,
) -> Vec<Result<Reply>> {
    let (section, merged) = Section::merge(requests);
    section.split(answer(merged))
}

fn stack_key(request: &Request) -> Option<StackKey> {
    request.stack_key().filter(|_| request.array_bytes() <= Request::LARGEST_STACKED_BYTES)
}

impl Section {
    /// Gives the section, and the requests that stand for it in the round.
    fn merge(requests: Vec<Request>) -> (Self, Vec<Request>) {
        let (stack_indices, stack_lens) = find_stacks(&requests);
        let mut stacks: Vec<Vec<Request>> = stack_lens.into_iter().map(Vec::with_capacity).collect();
        let mut merged = Vec::new();
        for (request, stack_index) in requests.into_iter().zip(&stack_indices) {
            match stack_index {
                Some(stack) => stacks[*stack].push(request),
                None => merged.push(request),
            }
        }
        merged.extend(stacks.iter().map(|members| Request::merge(&Vec::from_iter(members))));
        (Self { stack_indices, stacks, merged_len: merged.len() }, merged)
    }

    /// The answer to each of its requests, from the answers to what stood for them.
    fn split(self, mut replies: Vec<Result<Reply>>) -> Vec<Result<Reply>> {
        let of_stacks = replies.split_off(self.merged_len - self.stacks.len());
        let mut by_stack: Vec<_> =
            self.stacks.iter().zip(of_stacks).map(|(members, reply)| split_stack(members, reply).into_iter()).collect();
        let mut alone = replies.into_iter();
        let next_answer = |stack_index: &Option<usize>| match stack_index {
            Some(stack) => by_stack[*stack].next(),
            None => alone.next(),
        };
        let answers = self.stack_indices.iter().map(next_answer);
        answers.map(|answer| answer.expect("each request has an answer")).collect()
    }
}

/// For each request the index of its stack, and for each stack the number of its members.
fn find_stacks(requests: &[Request]) -> (Vec<Option<usize>>, Vec<usize>) {
    // The requests with one key are a class, which becomes a stack if it is large enough.
    let mut class_of_key: HashMap<StackKey, usize> = HashMap::new();
    let mut class_lens: Vec<usize> = Vec::new();
    // Neighbours mostly have one key, which saves hashing it.
    let mut last_key = None;
    let mut class = 0;
    let classify = |request: &Request| {
        let key = stack_key(request)?;
        if last_key != Some(key) {
            last_key = Some(key);
            class = *class_of_key.entry(key).or_insert_with(|| {
                class_lens.push(0);
                class_lens.len() - 1
            });
        }
        class_lens[class] += 1;
        Some(class)
    };
    let classes: Vec<Option<usize>> = requests.iter().map(classify).collect();

    let mut stack_lens = Vec::new();
    let mut stack_of_class = vec![None; class_lens.len()];
    for (class, &len) in class_lens.iter().enumerate().filter(|&(_, &len)| len >= LEAST_STACKED) {
        stack_of_class[class] = Some(stack_lens.len());
        stack_lens.push(len);
    }
    (classes.into_iter().map(|class| stack_of_class[class?]).collect(), stack_lens)
}

/// The answer to each member. They share the stack's times by their sizes, and its error if it has one.
fn split_stack(members: &[Request], reply: Result<Reply>) -> Vec<Result<Reply>> {
    let stack = match reply {
        Ok(stack) => stack,
        Err(error) => return members.iter().map(|_| Err(error.clone())).collect(),
    };
    let total_bytes = members.iter().map(Request::array_bytes).sum::<usize>().max(1) as f64;
    let responses = Request::split(&Vec::from_iter(members), stack.response);
    let answer = |(member, response): (&Request, Response)| {
        let share = member.array_bytes() as f64 / total_bytes;
        Ok(Reply {
            response,
            gpu: stack.gpu.clone(),
            verified: stack.verified,
            recomputed_share: stack.recomputed_share,
            computing: verify::scaled(stack.computing, share),
            verifying: verify::scaled(stack.verifying, share),
        })
    };
    members.iter().zip(responses).map(answer).collect()
}
