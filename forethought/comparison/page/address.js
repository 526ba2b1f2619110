// All that a view needs is in the address, after the #. Controls change only the address, and views
// follow it, so that a link, a reload, Back and Forward give the same page as a click.
const address = {
  watchers: [],

  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name) || "",

  go(changes, { replace = false } = {}) {
    const values = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value) values.set(name, value);
      else values.delete(name);
    }
    history[replace ? "replaceState" : "pushState"](null, "", `#${values}`);
    address.apply();
  },

  // `show` gets the values of `names` at the start, and whenever one of them changes.
  watch: (names, show) => address.watchers.push({ names, show }),

  apply() {
    for (const watcher of address.watchers) {
      const values = watcher.names.map(address.get);
      if (watcher.shown === JSON.stringify(values)) continue;
      watcher.shown = JSON.stringify(values);
      watcher.show(...values);
    }
  },
};

addEventListener("popstate", address.apply);
