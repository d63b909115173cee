// Stores, reads and deletes through memjs.
const memjs = require("memjs");

async function main() {
  const cache = memjs.Client.create(process.env.ADDRESS, { username: process.env.USERNAME, password: process.env.PASSWORD });
  const keys = Array.from({ length: 100 }, (_, i) => `memjs:${i}`);
  await Promise.all(keys.map((key, i) => cache.set(key, String(i), {})));
  await cache.increment(keys[0], 5, {});
  await cache.delete(keys[99]);
  const found = (await Promise.all(keys.map((key) => cache.get(key)))).filter(({ value }) => value !== null);
  console.log(found.length, found[0].value.toString());
  cache.close();
}

main();
