import { createServer, type RequestListener, type Server } from 'node:http';

/** Says what keeps the service from doing its work, or nothing when it can. */
export type ReadinessCheck = () => string | undefined;

export function createHealthServer(whyNotReady: ReadinessCheck, metrics: RequestListener): Server {
  return createServer((request, response) => {
    const answer = (status: number, text: string): void => {
      response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
    };
    switch (request.url?.split('?')[0]) {
      case '/healthz':
        return answer(200, 'ok');
      case '/readyz': {
        const problem = whyNotReady();
        return problem ? answer(503, problem) : answer(200, 'ok');
      }
      case '/metrics':
        return metrics(request, response);
      default:
        return answer(404, 'not found');
    }
  });
}
