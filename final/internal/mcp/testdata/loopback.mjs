// Loaded before server-everything, which would listen on every interface and cannot say which free port it got.
import { Server } from "node:net";

const listen = Server.prototype.listen;

/**
 * @param {string} port
 * @param {() => void} [ready]
 */
Server.prototype.listen = function (port, ready) {
  this.once("listening", () => console.log(`listening on ${this.address().port}`));
  return listen.call(this, Number(port), "127.0.0.1", ready);
};
