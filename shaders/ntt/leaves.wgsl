// Multiplies each row's leaves by its fixed factor's: 16 leaves per workgroup, one lane per coefficient.

const LEAVES = 16u;

var<workgroup> row: array<u32, LANES>;
var<workgroup> wrapped: array<u32, LANES>;
var<workgroup> fixed: array<u32, LANES>;

fn run(group: u32, lane: u32) {
    let column = lane % LEAVES;
    let plane = lane / LEAVES;
    let leaf = group * LEAVES + column;
    let position = extractBits(leaf, 0u, params.log_len);
    let prime_index = (leaf >> params.log_len) % params.primes;
    let row_index = (leaf >> params.log_len) / params.primes;
    let place = in_work(arrayLength(&requests) + row_index, prime_index, plane, position);
    let in_use = plane < params.planes && row_index < params.rows;
    if in_use {
        let request = enter_request(row_index);
        enter_field(request, prime_index);
        let w = root(position / 2u, 0u);
        row[lane] = work[place];
        wrapped[lane] = field_mul(work[place], select(w, prime - w, position % 2u == 1u));
        fixed[lane] = work[in_work(request, prime_index, plane, position)];
    }
    workgroupBarrier();
    if in_use {
        // At most 16 products below 2^60, so the sum fits, with an upper half below 4 primes.
        var sum = vec2u();
        for (var k = 0u; k < params.planes; k++) {
            let other = select(plane + params.planes - k, plane - k, k <= plane) * LEAVES + column;
            sum = add64(sum, mul_wide(fixed[k * LEAVES + column], select(wrapped[other], row[other], k <= plane)));
        }
        sum.y = min(sum.y, sum.y - 2u * prime);
        sum.y = min(sum.y, sum.y - prime);
        work[place] = field_mul(field_reduce(sum), fields[field_index].scale);
    }
}
