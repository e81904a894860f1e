// One file, so that the CDK is loaded once.
import './default-stack.ts';
import './every-option.ts';
import './slack-app.ts';
import './surroundings.ts';
