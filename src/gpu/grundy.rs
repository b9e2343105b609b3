//! Grundy tables on the device, a workgroup per game.

use super::program::{Arithmetic, Program, shader};
use super::recording::{LANES, Recording};
use crate::arith::Buffer;
use crate::error::Result;
use crate::kernel::Grundy;

const HEAPS: Program = Program { name: "grundy/heaps", source: shader!("grundy/heaps"), arithmetic: Arithmetic::None };
/// Loop passes per invocation in a dispatch. Some drivers allow only 65535.
const PASS_BUDGET: usize = 16_000;

pub fn fits(request: &Grundy, binding_bytes: usize) -> bool {
    4 * request.len <= binding_bytes && passes(request, request.len) <= PASS_BUDGET
}

fn passes(request: &Grundy, heap: usize) -> usize {
    let rules = &request.rules;
    8 + (rules.leave_none.len() + rules.leave_one.len()) / LANES + rules.leave_two.len() * (3 + heap / (2 * LANES))
}

pub fn run(recording: &mut Recording, requests: &[&Grundy]) -> Result<Vec<Buffer<u32>>> {
    let longest = requests.iter().map(|request| request.len).fold(8, usize::max);
    let mut tables = Vec::new();
    for batch in requests.chunks((recording.binding_bytes() / (4 * longest)).max(1)) {
        let (mut games, mut takes) = (Vec::new(), Vec::new());
        let values = recording.allocate(4 * longest * batch.len());
        for (index, request) in batch.iter().enumerate() {
            for list in [&request.rules.leave_none, &request.rules.leave_one, &request.rules.leave_two] {
                games.push(takes.len() as u32);
                takes.extend_from_slice(list);
            }
            let rest = [takes.len(), request.rules.unequal.into(), index * longest, request.known.len(), request.len];
            games.extend(rest.map(|field| field as u32));
            recording.write(&values, 4 * index * longest, bytemuck::cast_slice(&request.known));
        }
        let (games, takes) = (recording.upload(&games), recording.upload(&takes));
        let mut heap = batch.iter().map(|request| request.known.len()).fold(longest, usize::min);
        while heap < longest {
            let dearest = batch.iter().map(|request| passes(request, request.len)).fold(1, usize::max);
            let end = heap + PASS_BUDGET / dearest;
            recording.dispatch(HEAPS, batch.len(), &[heap as u32, end as u32], &[&games, &takes, &values])?;
            recording.submit();
            heap = end;
        }
        recording.read_back(&[(&values, 0..4 * longest * batch.len())], |downloads| {
            for (request, bytes) in batch.iter().zip(downloads[0].chunks(4 * longest)) {
                tables.push(Buffer::copy_of(bytemuck::cast_slice(&bytes[..4 * request.len])));
            }
        })?;
    }
    Ok(tables)
}
