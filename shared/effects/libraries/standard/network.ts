import { RANDOM } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { External } from '../../python/external.ts';
import { objectsIn, plain, type Value } from '../../python/values.ts';
import { readFile, writeFile } from '../files.ts';
import { inert, instance, madeBy, outside, property, tainted, type Library, type Model } from '../library.ts';
import { request } from '../packages/http.ts';
import { asks, local } from '../packages/models.ts';
import { isKnownText } from './known.ts';

function urlopen(call: Call): Value {
  const { py } = call;
  const url = call.arg(0, 'url', 'fullurl') ?? null;
  const made = url instanceof External && url.path === 'urllib.request.Request()' ? url.made : undefined;
  const isChanged = ['method', 'data', 'get_method'].some((name) => py.patches.get(`urllib.request.Request().${name}`));
  const body = call.arg(1, 'data') ?? made?.arg(1, 'data') ?? null;
  const method = made?.arg(5, 'method') ?? (body === null ? 'GET' : 'POST');
  // Unknown data that a request went into may be that request.
  const isHidden =
    !made && objectsIn([url]).some((one) => one instanceof External && one.path.startsWith('urllib.request.'));
  const sent = call.with({ args: [made?.arg(0, 'url') ?? url, body], keywords: new Map() });
  return request(sent, isChanged || isHidden ? undefined : method);
}

/** A statement that only reads has no effect, and nor has any on a database in memory. */
const execute: Model = (call) => {
  const { py } = call;
  const [database = null, statement] = [madeBy(call)?.arg(0, 'database'), call.arg(0, 'sql')];
  if (database !== ':memory:') {
    if (isKnownText(statement) && /^\s*select\b[^;]*;?\s*$/i.test(statement)) readFile(py, database);
    else py.recorder.outside('changes a SQLite database');
  }
  py.compute(call);
  return call.self ?? null;
};

const SMTP = 'smtplib.SMTP';
const FTP = 'ftplib.FTP';
const HTTP = 'http.client.HTTPConnection';

export const NETWORK: Library = {
  'urllib.request.Request': instance('urllib.request.Request'),
  'urllib.request.Request().{add_header,add_unredirected_header,get_full_url,get_method}': inert,
  'urllib.request.{urlopen,OpenerDirector().open}': urlopen,
  'urllib.request.urlretrieve': (call) => {
    const [content, file] = [request(call, call.arg(3, 'data') ? 'POST' : 'GET'), call.arg(1, 'filename')];
    if (file) writeFile(call.py, file, { content });
    return plain(content);
  },
  'urllib.request.build_opener': instance('urllib.request.OpenerDirector'),
  'urllib.request.{install_opener,getproxies,pathname2url,url2pathname,HTTPPasswordMgrWithDefaultRealm}': inert,
  'urllib.request.{Proxy,HTTP,HTTPS,HTTPBasicAuth,HTTPRedirect}Handler': inert,
  '{urllib.error.*,http.HTTPStatus,http.HTTPStatus.*,http.cookiejar.CookieJar,ssl.*}': inert,
  'http.client.{HTTPConnection,HTTPSConnection}': instance(HTTP),
  [`${HTTP}().{request,putrequest}`]: (call) => request(call, call.arg(0, 'method')),
  [`${HTTP}().{getresponse,putheader,endheaders,connect,close,set_tunnel,set_debuglevel}`]: local,

  'smtplib.{SMTP,SMTP_SSL,LMTP}': instance(SMTP),
  [`${SMTP}().{sendmail,send_message,data}`]: outside('sends an e-mail'),
  [`${SMTP}().{connect,ehlo,helo,starttls,login,noop,quit,close,set_debuglevel}`]: local,

  'ftplib.{FTP,FTP_TLS}': instance(FTP),
  [`${FTP}().{connect,login,auth,prot_p,set_pasv,cwd,pwd,quit,close,getwelcome,set_debuglevel}`]: local,
  [`${FTP}().{nlst,dir,mlsd,size,retrbinary,retrlines}`]: asks,
  [`${FTP}().{storbinary,storlines,mkd}`]: outside('sends a file by FTP'),
  [`${FTP}().{delete,rename,rmd}`]: outside('removes a file by FTP', { removes: true }),

  // A rerun gets another machine.
  'socket.gethostname': tainted(RANDOM),
  'socket.{gethostbyname,getfqdn,getaddrinfo,setdefaulttimeout,inet_aton,inet_ntoa}': inert,
  'socket.{socket,create_connection}': instance('socket.socket'),
  'socket.socket().{connect,connect_ex,settimeout,setsockopt,getsockname,close,shutdown}': local,
  'socket.socket().{send,sendall,sendto,sendfile}': outside('sends data to a socket'),

  // A cursor is held as its connection.
  'sqlite3.connect': instance('sqlite3.connect'),
  'sqlite3.connect().cursor': ({ self = null }) => self,
  'sqlite3.connect().{execute,executemany,executescript}': execute,
  'sqlite3.connect().{fetchone,fetchall,fetchmany,commit,rollback,close,__iter__}': local,
  'sqlite3.connect().{description,rowcount,lastrowid}': property(() => plain()),
  'sqlite3.Row': inert,
};
