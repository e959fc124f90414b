// Spends its time in computeChecksum(), whose callers run too rarely to be JIT-compiled.
function computeChecksum(iterationCount) {
    let sum = 0;
    for (let i = 0; i < iterationCount; i++) {
        sum = (sum * 31 + i) % 1000003;
    }
    return sum;
}

function handleRequest() {
    return computeChecksum(50000000);
}

function serveRequests() {
    return handleRequest() + handleRequest() + handleRequest();
}

console.log(serveRequests());
