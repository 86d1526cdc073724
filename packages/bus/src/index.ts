export * from './connection.ts';
export { type Envelope, UnreadableMessageError } from './envelope.ts';
export * from './record-consumer.ts';
export * from './record-publisher.ts';
export * from './subjects.ts';
