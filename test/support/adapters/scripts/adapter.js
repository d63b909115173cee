const [name, ...servers] = process.argv.slice(2);
const answer = line => process.stdout.write(line + "\n");
// memjs logs there.
console.log = console.error;

const isMemjs = name === "memjs";
const client = isMemjs ? require("memjs").Client.create(servers.join(",")) : new (require("memcached"))(servers);
const calls = isMemjs ? {
  get: (key, _, done) => client.get(key, done),
  set: (key, value, done) => client.set(key, value, {}, done),
  add: (key, value, done) => client.add(key, value, {}, done),
  delete: (key, _, done) => client.delete(key, done),
  incr: (key, _, done) => client.increment(key, 1, {}, (error, _, count) => done(error, count)),
} : {
  get: (key, _, done) => client.get(key, done),
  set: (key, value, done) => client.set(key, value, 0, done),
  add: (key, value, done) => client.add(key, value, 0, done),
  delete: (key, _, done) => client.del(key, done),
  incr: (key, _, done) => client.incr(key, 1, done),
};

require("readline").createInterface({input: process.stdin}).on("close", () => process.exit()).on("line", line => {
  const [verb, key, value] = line.split(" ");
  calls[verb](key, value, (error, result) => {
    if (error && !error.notStored) answer("error " + String(error).replace(/\s/g, " "));
    else answer(result === true ? "ok" : result === false || result == null ? "no" : "value " + result);
  });
});
