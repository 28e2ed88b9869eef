import { render } from 'preact';
import { LocationProvider } from 'preact-iso/router';
import 'uplot/dist/uPlot.min.css';
import { App } from './app.js';
import { adoptToken } from './lib/client.js';
import './styles/theme.css';
import './styles/controls.css';
import './styles/shell.css';
import './styles/data.css';
import './styles/views.css';

adoptToken();
addEventListener('hashchange', () => adoptToken() && location.reload());
render(
  <LocationProvider>
    <App />
  </LocationProvider>,
  document.body,
);
