// Imported first by the Node programs. It refuses every connection that would leave the machine.
import { Socket } from "node:net";

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [{ host }] = args.flat();
  if (host === "127.0.0.1") return connect.apply(this, args);
  console.error(`Kept from reaching ${host}`);
  throw new Error(`${host} is not on loopback`);
};
