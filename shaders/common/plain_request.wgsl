// The request of a kernel that has one item for each, and no constant but the modulus.

struct Request {
    ring: Ring,
    end: u32,
    padding: u32,
}
