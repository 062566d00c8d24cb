SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alert_checks (
    keyword text NOT NULL,
    source text NOT NULL,
    minute bigint NOT NULL,
    replayed bigint NOT NULL
);
CREATE TABLE public.alert_deliveries (
    keyword text NOT NULL,
    raised_at text NOT NULL COLLATE pg_catalog."C",
    address text NOT NULL,
    attempts integer NOT NULL,
    due_at text COLLATE pg_catalog."C",
    sent_at text COLLATE pg_catalog."C"
);
CREATE TABLE public.alerts (
    keyword text NOT NULL,
    raised_at text NOT NULL COLLATE pg_catalog."C",
    started_at text NOT NULL COLLATE pg_catalog."C",
    ended_at text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    kind text NOT NULL,
    authors bigint NOT NULL,
    expected_authors double precision NOT NULL,
    negative double precision NOT NULL,
    expected_negative double precision NOT NULL
);
CREATE TABLE public.aliases (
    alias text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    post_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.erased (
    post_id text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    version bigint NOT NULL
);
CREATE TABLE public.gaps (
    keyword text NOT NULL,
    source text NOT NULL,
    started_at text NOT NULL COLLATE pg_catalog."C",
    ended_at text NOT NULL COLLATE pg_catalog."C",
    cause text NOT NULL
);
CREATE TABLE public.heartbeats (
    run text NOT NULL,
    source text NOT NULL,
    keywords text NOT NULL,
    machine text NOT NULL,
    pid integer NOT NULL,
    started_at text NOT NULL COLLATE pg_catalog."C",
    beat_at text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    detail text NOT NULL,
    changed_at text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.models (
    name text NOT NULL
);
CREATE TABLE public.outcomes (
    feed text NOT NULL,
    outcome text NOT NULL,
    records bigint NOT NULL
);
CREATE TABLE public.positions (
    scope text NOT NULL,
    name text NOT NULL,
    "position" text NOT NULL
);
CREATE TABLE public.results (
    id bigint NOT NULL,
    keyword text NOT NULL,
    source text NOT NULL,
    post_id text NOT NULL COLLATE pg_catalog."C",
    created_at text COLLATE pg_catalog."C",
    author text,
    lang text,
    url text,
    text text,
    sentiment text NOT NULL,
    confidence double precision NOT NULL,
    score double precision NOT NULL,
    model text NOT NULL,
    neutrality double precision NOT NULL,
    version bigint NOT NULL,
    fingerprint bigint NOT NULL,
    author_hash bigint
);
CREATE TABLE public.sentiment_monitor (
    schema_version integer NOT NULL,
    database_id text NOT NULL,
    last_result_id bigint NOT NULL
);
CREATE TABLE public.totals (
    span integer NOT NULL,
    keyword text NOT NULL,
    source text NOT NULL,
    start bigint NOT NULL,
    negative bigint NOT NULL,
    neutral bigint NOT NULL,
    positive bigint NOT NULL,
    stored bigint NOT NULL
);
CREATE TABLE public.unsure (
    keyword text NOT NULL,
    source text NOT NULL,
    post_id text NOT NULL COLLATE pg_catalog."C",
    created_at text COLLATE pg_catalog."C",
    sentiment text NOT NULL,
    confidence double precision NOT NULL,
    score double precision NOT NULL,
    model text NOT NULL,
    neutrality double precision NOT NULL,
    version bigint NOT NULL,
    fingerprint bigint NOT NULL,
    author_hash bigint,
    pruned integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.x_billed (
    day text NOT NULL COLLATE pg_catalog."C",
    post text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.x_spend (
    day text NOT NULL COLLATE pg_catalog."C",
    posts bigint NOT NULL,
    searched bigint NOT NULL
);
INSERT INTO public.alert_checks VALUES ('acme', 'bluesky', 29982079, 42);
INSERT INTO public.alert_checks VALUES ('acme', 'mastodon', 29982079, 42);
INSERT INTO public.alert_checks VALUES ('acme', 'x', 29981857, 42);
INSERT INTO public.alert_deliveries VALUES ('acme', '2027-01-02T18:32:00.000Z', 'd101e5e70c80d4807dc08012cb938e8e', 1, NULL, '2027-01-02T18:49:33.305Z');
INSERT INTO public.alerts VALUES ('acme', '2027-01-02T18:32:00.000Z', '2027-01-02T17:32:00.000Z', '2027-01-02T18:37:00.000Z', 'x', 'swing', 18, 8, 0.8333, 0.2815);
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 97', 'mastodon', 'https://a.example/users/al/statuses/97');
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 98', 'mastodon', 'https://a.example/users/al/statuses/98');
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 99', 'mastodon', 'https://a.example/users/al/statuses/99');
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 100', 'mastodon', 'https://a.example/users/al/statuses/100');
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 101', 'mastodon', 'https://a.example/users/al/statuses/101');
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 102', 'mastodon', 'https://a.example/users/al/statuses/102');
INSERT INTO public.aliases VALUES ('127.0.0.1:34169 103', 'mastodon', 'https://a.example/users/al/statuses/103');
INSERT INTO public.erased VALUES ('at://did:plc:exampleaaaa/app.bsky.feed.post/key1', 'bluesky', 9223372036854775807);
INSERT INTO public.erased VALUES ('https://a.example/users/al/statuses/98', 'mastodon', 9223372036854775807);
INSERT INTO public.gaps VALUES ('acme', 'x', '2020-03-01T21:00:00.000Z', '2020-03-01T23:00:00.000Z', 'outage');
INSERT INTO public.heartbeats VALUES ('14b9f1ee19574982af57a3008d2bfaee', 'bluesky', '["acme"]', 'example pid:[4026531836]', 17275, '2027-01-02T18:49:27.246Z', '2027-01-02T18:49:33.374Z', 'stopped', '', '2027-01-02T18:49:33.374Z');
INSERT INTO public.heartbeats VALUES ('14b9f1ee19574982af57a3008d2bfaee', 'mastodon', '["acme"]', 'example pid:[4026531836]', 17275, '2027-01-02T18:49:27.246Z', '2027-01-02T18:49:33.374Z', 'stopped', '', '2027-01-02T18:49:33.374Z');
INSERT INTO public.heartbeats VALUES ('14b9f1ee19574982af57a3008d2bfaee', 'x', '["acme"]', 'example pid:[4026531836]', 17275, '2027-01-02T18:49:27.246Z', '2027-01-02T18:49:33.374Z', 'stopped', '', '2027-01-02T18:49:33.374Z');
INSERT INTO public.models VALUES ('vote-72acd4');
INSERT INTO public.outcomes VALUES ('replay', 'stored', 30);
INSERT INTO public.outcomes VALUES ('replay', 'unsure', 12);
INSERT INTO public.outcomes VALUES ('bluesky', 'deletion', 1);
INSERT INTO public.outcomes VALUES ('bluesky', 'edit', 1);
INSERT INTO public.outcomes VALUES ('bluesky', 'stored', 5);
INSERT INTO public.outcomes VALUES ('bluesky', 'unsure', 2);
INSERT INTO public.outcomes VALUES ('mastodon', 'deletion', 1);
INSERT INTO public.outcomes VALUES ('mastodon', 'edit', 1);
INSERT INTO public.outcomes VALUES ('mastodon', 'stored', 5);
INSERT INTO public.outcomes VALUES ('mastodon', 'unsure', 2);
INSERT INTO public.outcomes VALUES ('x', 'stored', 57);
INSERT INTO public.outcomes VALUES ('x', 'unsure', 8);
INSERT INTO public.positions VALUES ('live', 'bluesky acme', '2027-01-02T18:49:27.330Z');
INSERT INTO public.positions VALUES ('live', 'mastodon[127.0.0.1:34169/#acme] acme', '103');
INSERT INTO public.positions VALUES ('live', 'mastodon acme', '2027-01-02T18:49:33.321Z');
INSERT INTO public.positions VALUES ('live', 'x acme', '2027-01-02T18:49:33.314Z');
INSERT INTO public.results VALUES (13, 'acme', 'file', '16', '2020-03-01T12:00:00.000Z', 'user7', NULL, NULL, 'Acme opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 112760461562225509, 5491140378838711774);
INSERT INTO public.results VALUES (14, 'acme', 'file', '18', '2020-03-01T13:30:00.000Z', 'user0', NULL, NULL, 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 4542261630903399233, 2837805188388307881);
INSERT INTO public.results VALUES (15, 'zorbly', 'file', '19', '2020-03-01T14:15:00.000Z', 'user1', NULL, NULL, 'Great café next to Zorbly 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 6381205730624783619, 8645871699622188878);
INSERT INTO public.results VALUES (16, 'zorbly', 'file', '21', '2020-03-01T15:45:00.000Z', 'user3', NULL, NULL, 'I love Zorbly, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 7194563211488222756, 7723726504650696773);
INSERT INTO public.results VALUES (17, 'acme', 'file', '22', '2020-03-01T16:30:00.000Z', 'user4', NULL, NULL, 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 6354584169128058863, 6522233775456252110);
INSERT INTO public.results VALUES (18, 'zorbly', 'file', '23', '2020-03-01T17:15:00.000Z', 'user5', NULL, NULL, 'Zorbly opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 8015737480376803516, 6123545764168818709);
INSERT INTO public.results VALUES (19, 'zorbly', 'file', '25', '2020-03-01T18:45:00.000Z', 'user7', NULL, NULL, 'Not sure about Zorbly yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 807381763520147956, 5491140378838711774);
INSERT INTO public.results VALUES (20, 'acme', 'file', '26', '2020-03-01T19:30:00.000Z', 'user8', NULL, NULL, 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 5478045573228722072, 4797209709274551949);
INSERT INTO public.results VALUES (21, 'acme', 'file', '28', NULL, 'user1', NULL, NULL, 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 8871770640081425377, 8645871699622188878);
INSERT INTO public.results VALUES (22, 'zorbly', 'file', '29', NULL, 'user2', NULL, NULL, 'Zorbly is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 6651679962774252666, 4922916806047940505);
INSERT INTO public.results VALUES (23, 'acme', 'file', '30', NULL, 'user3', NULL, NULL, 'Acme opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 7042696265491269744, 7723726504650696773);
INSERT INTO public.results VALUES (24, 'acme', 'file', '32', NULL, 'user5', NULL, NULL, 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 2408285025337191319, 6123545764168818709);
INSERT INTO public.results VALUES (25, 'zorbly', 'file', '33', NULL, 'user6', NULL, NULL, 'Great café next to Zorbly 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 8137033184673592051, 9215880898277706888);
INSERT INTO public.results VALUES (26, 'zorbly', 'file', '35', NULL, 'user8', NULL, NULL, 'I love Zorbly, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 4678649942307362210, 4797209709274551949);
INSERT INTO public.results VALUES (27, 'acme', 'file', '36', NULL, 'user0', NULL, NULL, 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 7538495180470903276, 2837805188388307881);
INSERT INTO public.results VALUES (28, 'zorbly', 'file', '37', NULL, 'user1', NULL, NULL, 'Zorbly opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 5342788416759342194, 8645871699622188878);
INSERT INTO public.results VALUES (29, 'zorbly', 'file', '39', NULL, 'user3', NULL, NULL, 'Not sure about Zorbly yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 7433463687550921018, 7723726504650696773);
INSERT INTO public.results VALUES (30, 'acme', 'file', '40', NULL, 'user4', NULL, NULL, 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 4356681306010969622, 6522233775456252110);
INSERT INTO public.results VALUES (1, 'acme', 'file', '0', '2020-03-01T00:00:00.000Z', NULL, NULL, NULL, NULL, 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 4125488973057615876, NULL);
INSERT INTO public.results VALUES (3, 'acme', 'file', '2', '2020-03-01T01:30:00.000Z', NULL, NULL, NULL, NULL, 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 7700859448937180449, NULL);
INSERT INTO public.results VALUES (4, 'acme', 'file', '4', '2020-03-01T03:00:00.000Z', NULL, NULL, NULL, NULL, 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 4003369711875694055, NULL);
INSERT INTO public.results VALUES (7, 'acme', 'file', '8', '2020-03-01T06:00:00.000Z', NULL, NULL, NULL, NULL, 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 7471063345000603212, NULL);
INSERT INTO public.results VALUES (10, 'acme', 'file', '12', '2020-03-01T09:00:00.000Z', NULL, NULL, NULL, NULL, 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 6960697167847432535, NULL);
INSERT INTO public.results VALUES (11, 'acme', 'file', '14', '2020-03-01T10:30:00.000Z', NULL, NULL, NULL, NULL, 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 5975798979251238153, NULL);
INSERT INTO public.results VALUES (2, 'zorbly', 'file', '1', '2020-03-01T00:45:00.000Z', NULL, NULL, NULL, NULL, 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 5950007760508865404, NULL);
INSERT INTO public.results VALUES (5, 'zorbly', 'file', '5', '2020-03-01T03:45:00.000Z', NULL, NULL, NULL, NULL, 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 5590658388374710709, NULL);
INSERT INTO public.results VALUES (6, 'zorbly', 'file', '7', '2020-03-01T05:15:00.000Z', NULL, NULL, NULL, NULL, 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 5898619997780178892, NULL);
INSERT INTO public.results VALUES (8, 'zorbly', 'file', '9', '2020-03-01T06:45:00.000Z', NULL, NULL, NULL, NULL, 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 2858517994209378699, NULL);
INSERT INTO public.results VALUES (9, 'zorbly', 'file', '11', '2020-03-01T08:15:00.000Z', NULL, NULL, NULL, NULL, 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 6516573026771347684, NULL);
INSERT INTO public.results VALUES (12, 'zorbly', 'file', '15', '2020-03-01T11:15:00.000Z', NULL, NULL, NULL, NULL, 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 3371720826512240878, NULL);
INSERT INTO public.results VALUES (31, 'acme', 'bluesky', 'at://did:plc:exampleaaaa/app.bsky.feed.post/key0', '2027-01-02T18:49:27.329Z', 'did:plc:exampleaaaa', 'en', 'https://bsky.app/profile/did:plc:exampleaaaa/post/key0', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 1232150886136435821);
INSERT INTO public.results VALUES (34, 'acme', 'bluesky', 'at://did:plc:exampleaaaa/app.bsky.feed.post/key4', '2027-01-02T18:49:27.329Z', 'did:plc:exampleaaaa', 'en', 'https://bsky.app/profile/did:plc:exampleaaaa/post/key4', 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 0, 1232150886136435821);
INSERT INTO public.results VALUES (35, 'acme', 'bluesky', 'at://did:plc:exampleaaaa/app.bsky.feed.post/key5', '2027-01-02T18:49:27.330Z', 'did:plc:exampleaaaa', 'en', 'https://bsky.app/profile/did:plc:exampleaaaa/post/key5', 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 0, 1232150886136435821);
INSERT INTO public.results VALUES (36, 'acme', 'bluesky', 'at://did:plc:exampleaaaa/app.bsky.feed.post/key2', '2027-01-02T18:49:27.329Z', 'did:plc:exampleaaaa', NULL, 'https://bsky.app/profile/did:plc:exampleaaaa/post/key2', 'Acme is awful now, I hate it', 'negative', 1, -0.9982, 'vote-72acd4', 0.0007, 1827717079340417024, 0, 1232150886136435821);
INSERT INTO public.results VALUES (37, 'acme', 'mastodon', 'https://a.example/users/al/statuses/97', '2027-01-02T18:49:27.000Z', 'al@a.example', 'en', 'https://a.example/users/al/statuses/97', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 4248439663233497026);
INSERT INTO public.results VALUES (40, 'acme', 'mastodon', 'https://a.example/users/al/statuses/101', '2027-01-02T18:49:27.000Z', 'al@a.example', 'en', 'https://a.example/users/al/statuses/101', 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 0, 4248439663233497026);
INSERT INTO public.results VALUES (41, 'acme', 'mastodon', 'https://a.example/users/al/statuses/102', '2027-01-02T18:49:27.000Z', 'al@a.example', 'en', 'https://a.example/users/al/statuses/102', 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 0, 4248439663233497026);
INSERT INTO public.results VALUES (42, 'acme', 'mastodon', 'https://a.example/users/al/statuses/99', '2027-01-02T18:49:27.000Z', 'al@a.example', 'en', 'https://a.example/users/al/statuses/99', 'Acme is awful now, I hate it', 'negative', 1, -0.9982, 'vote-72acd4', 0.0007, 1798915767330, 0, 4248439663233497026);
INSERT INTO public.results VALUES (43, 'acme', 'x', '2139433909031534693', '2027-01-02T13:49:27.330Z', '1', 'en', 'https://x.com/i/status/2139433909031534693', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 3667780030492866732);
INSERT INTO public.results VALUES (44, 'acme', 'x', '2139433909031534694', '2027-01-02T13:58:27.330Z', '2', 'en', 'https://x.com/i/status/2139433909031534694', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 9064289854517334410);
INSERT INTO public.results VALUES (45, 'acme', 'x', '2139433909031534695', '2027-01-02T14:07:27.330Z', '3', 'en', 'https://x.com/i/status/2139433909031534695', 'Acme opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 0, 4148499218527042168);
INSERT INTO public.results VALUES (46, 'acme', 'x', '2139433909031534697', '2027-01-02T14:25:27.330Z', '5', 'en', 'https://x.com/i/status/2139433909031534697', 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 0, 8029298013197582137);
INSERT INTO public.results VALUES (47, 'acme', 'x', '2139433909031534698', '2027-01-02T14:34:27.330Z', '6', 'en', 'https://x.com/i/status/2139433909031534698', 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 0, 6535376462107518214);
INSERT INTO public.results VALUES (48, 'acme', 'x', '2139433909031534700', '2027-01-02T14:52:27.330Z', '8', 'en', 'https://x.com/i/status/2139433909031534700', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 3686092108585117173);
INSERT INTO public.results VALUES (49, 'acme', 'x', '2139433909031534701', '2027-01-02T15:01:27.330Z', '9', 'en', 'https://x.com/i/status/2139433909031534701', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1448642867236526388);
INSERT INTO public.results VALUES (50, 'acme', 'x', '2139433909031534702', '2027-01-02T15:10:27.330Z', '10', 'en', 'https://x.com/i/status/2139433909031534702', 'Acme opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 0, 7508839932008129561);
INSERT INTO public.results VALUES (51, 'acme', 'x', '2139433909031534704', '2027-01-02T15:28:27.330Z', '12', 'en', 'https://x.com/i/status/2139433909031534704', 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 0, 4568505085474787258);
INSERT INTO public.results VALUES (52, 'acme', 'x', '2139433909031534705', '2027-01-02T15:37:27.330Z', '13', 'en', 'https://x.com/i/status/2139433909031534705', 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 0, 5210693104486228837);
INSERT INTO public.results VALUES (53, 'acme', 'x', '2139433909031534707', '2027-01-02T15:55:27.330Z', '15', 'en', 'https://x.com/i/status/2139433909031534707', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 7747323377611765056);
INSERT INTO public.results VALUES (54, 'acme', 'x', '2139433909031534708', '2027-01-02T16:04:27.330Z', '16', 'en', 'https://x.com/i/status/2139433909031534708', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 8643227754117677491);
INSERT INTO public.results VALUES (55, 'acme', 'x', '2139433909031534709', '2027-01-02T16:13:27.330Z', '17', 'en', 'https://x.com/i/status/2139433909031534709', 'Acme opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 0, 5847236552382935405);
INSERT INTO public.results VALUES (56, 'acme', 'x', '2139433909031534711', '2027-01-02T16:31:27.330Z', '19', 'en', 'https://x.com/i/status/2139433909031534711', 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 0, 5158383412362730296);
INSERT INTO public.results VALUES (57, 'acme', 'x', '2139433909031534712', '2027-01-02T16:40:27.330Z', '20', 'en', 'https://x.com/i/status/2139433909031534712', 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 0, 8249441292980123262);
INSERT INTO public.results VALUES (58, 'acme', 'x', '2139433909031534714', '2027-01-02T16:58:27.330Z', '22', 'en', 'https://x.com/i/status/2139433909031534714', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 5867225043305164758);
INSERT INTO public.results VALUES (59, 'acme', 'x', '2139433909031534715', '2027-01-02T17:07:27.330Z', '23', 'en', 'https://x.com/i/status/2139433909031534715', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 5644911408916292212);
INSERT INTO public.results VALUES (60, 'acme', 'x', '2139433909031534716', '2027-01-02T17:16:27.330Z', '24', 'en', 'https://x.com/i/status/2139433909031534716', 'Acme opens at nine', 'neutral', 1, 0.0047, 'vote-72acd4', 0.9702, 0, 0, 8379375784112879426);
INSERT INTO public.results VALUES (61, 'acme', 'x', '2139433909031534718', '2027-01-02T17:34:27.330Z', '26', 'en', 'https://x.com/i/status/2139433909031534718', 'Not sure about Acme yet, could be worse', 'negative', 1, -0.7459, 'vote-72acd4', 0.2428, 0, 0, 7758672575787744932);
INSERT INTO public.results VALUES (62, 'acme', 'x', '2139433909031534719', '2027-01-02T17:43:27.330Z', '27', 'en', 'https://x.com/i/status/2139433909031534719', 'Great café next to Acme 😍 thanks!', 'positive', 1, 0.9994, 'vote-72acd4', 0.0004, 0, 0, 8982900226724277141);
INSERT INTO public.results VALUES (63, 'acme', 'x', '2139433909031534721', '2027-01-02T18:01:27.330Z', '29', 'en', 'https://x.com/i/status/2139433909031534721', 'I love Acme, it is wonderful', 'positive', 1, 0.9983, 'vote-72acd4', 0.0005, 0, 0, 706467040165586441);
INSERT INTO public.results VALUES (64, 'acme', 'x', '2139433909031534722', '2027-01-02T18:10:27.330Z', '30', 'en', 'https://x.com/i/status/2139433909031534722', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1196343774983856251);
INSERT INTO public.results VALUES (65, 'acme', 'x', '2139433909031534723', '2027-01-02T18:29:27.330Z', '31', 'en', 'https://x.com/i/status/2139433909031534723', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 2421596510145902341);
INSERT INTO public.results VALUES (66, 'acme', 'x', '2139433909031534724', '2027-01-02T18:29:39.330Z', '32', 'en', 'https://x.com/i/status/2139433909031534724', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 7761144449049676012);
INSERT INTO public.results VALUES (67, 'acme', 'x', '2139433909031534725', '2027-01-02T18:29:51.330Z', '33', 'en', 'https://x.com/i/status/2139433909031534725', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3864470923703735765);
INSERT INTO public.results VALUES (68, 'acme', 'x', '2139433909031534726', '2027-01-02T18:30:03.330Z', '34', 'en', 'https://x.com/i/status/2139433909031534726', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1235564612499731868);
INSERT INTO public.results VALUES (69, 'acme', 'x', '2139433909031534727', '2027-01-02T18:30:15.330Z', '35', 'en', 'https://x.com/i/status/2139433909031534727', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3357345737646034126);
INSERT INTO public.results VALUES (70, 'acme', 'x', '2139433909031534728', '2027-01-02T18:30:27.330Z', '36', 'en', 'https://x.com/i/status/2139433909031534728', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3345043619084566747);
INSERT INTO public.results VALUES (71, 'acme', 'x', '2139433909031534729', '2027-01-02T18:30:39.330Z', '37', 'en', 'https://x.com/i/status/2139433909031534729', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 137240025999920151);
INSERT INTO public.results VALUES (72, 'acme', 'x', '2139433909031534730', '2027-01-02T18:30:51.330Z', '38', 'en', 'https://x.com/i/status/2139433909031534730', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 5834638755072791721);
INSERT INTO public.results VALUES (73, 'acme', 'x', '2139433909031534731', '2027-01-02T18:31:03.330Z', '39', 'en', 'https://x.com/i/status/2139433909031534731', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 5662460673588213317);
INSERT INTO public.results VALUES (74, 'acme', 'x', '2139433909031534732', '2027-01-02T18:31:15.330Z', '40', 'en', 'https://x.com/i/status/2139433909031534732', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1478782747474214694);
INSERT INTO public.results VALUES (75, 'acme', 'x', '2139433909031534733', '2027-01-02T18:31:27.330Z', '41', 'en', 'https://x.com/i/status/2139433909031534733', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 8816264506424900325);
INSERT INTO public.results VALUES (76, 'acme', 'x', '2139433909031534734', '2027-01-02T18:31:39.330Z', '42', 'en', 'https://x.com/i/status/2139433909031534734', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 651866996521537736);
INSERT INTO public.results VALUES (77, 'acme', 'x', '2139433909031534735', '2027-01-02T18:31:51.330Z', '43', 'en', 'https://x.com/i/status/2139433909031534735', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 8170041810358697064);
INSERT INTO public.results VALUES (78, 'acme', 'x', '2139433909035729040', '2027-01-02T18:32:03.330Z', '44', 'en', 'https://x.com/i/status/2139433909035729040', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 2895299137771233801);
INSERT INTO public.results VALUES (79, 'acme', 'x', '2139433909035729041', '2027-01-02T18:32:15.330Z', '45', 'en', 'https://x.com/i/status/2139433909035729041', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 4528689837746189926);
INSERT INTO public.results VALUES (80, 'acme', 'x', '2139433909035729042', '2027-01-02T18:32:27.330Z', '46', 'en', 'https://x.com/i/status/2139433909035729042', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 5810025039532079076);
INSERT INTO public.results VALUES (81, 'acme', 'x', '2139433909035729043', '2027-01-02T18:32:39.330Z', '47', 'en', 'https://x.com/i/status/2139433909035729043', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1884641721679600745);
INSERT INTO public.results VALUES (82, 'acme', 'x', '2139433909035729044', '2027-01-02T18:32:51.330Z', '48', 'en', 'https://x.com/i/status/2139433909035729044', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 2783451214974339924);
INSERT INTO public.results VALUES (83, 'acme', 'x', '2139433909035729045', '2027-01-02T18:33:03.330Z', '49', 'en', 'https://x.com/i/status/2139433909035729045', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 2094909579465228635);
INSERT INTO public.results VALUES (84, 'acme', 'x', '2139433909035729046', '2027-01-02T18:33:15.330Z', '50', 'en', 'https://x.com/i/status/2139433909035729046', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 2667522787903771426);
INSERT INTO public.results VALUES (85, 'acme', 'x', '2139433909035729047', '2027-01-02T18:33:27.330Z', '51', 'en', 'https://x.com/i/status/2139433909035729047', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 5565354380102847480);
INSERT INTO public.results VALUES (86, 'acme', 'x', '2139433909035729048', '2027-01-02T18:33:39.330Z', '52', 'en', 'https://x.com/i/status/2139433909035729048', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 397830869943105725);
INSERT INTO public.results VALUES (87, 'acme', 'x', '2139433909035729049', '2027-01-02T18:33:51.330Z', '53', 'en', 'https://x.com/i/status/2139433909035729049', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3236480393761693248);
INSERT INTO public.results VALUES (88, 'acme', 'x', '2139433909035729050', '2027-01-02T18:34:03.330Z', '54', 'en', 'https://x.com/i/status/2139433909035729050', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 5240067181081863382);
INSERT INTO public.results VALUES (89, 'acme', 'x', '2139433909035729051', '2027-01-02T18:34:15.330Z', '55', 'en', 'https://x.com/i/status/2139433909035729051', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3124267604084929438);
INSERT INTO public.results VALUES (90, 'acme', 'x', '2139433909035729052', '2027-01-02T18:34:27.330Z', '56', 'en', 'https://x.com/i/status/2139433909035729052', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1691715201854614315);
INSERT INTO public.results VALUES (91, 'acme', 'x', '2139433909035729053', '2027-01-02T18:34:39.330Z', '57', 'en', 'https://x.com/i/status/2139433909035729053', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3387157750932604430);
INSERT INTO public.results VALUES (92, 'acme', 'x', '2139433909035729054', '2027-01-02T18:34:51.330Z', '58', 'en', 'https://x.com/i/status/2139433909035729054', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 7680742505558973191);
INSERT INTO public.results VALUES (93, 'acme', 'x', '2139433909035729055', '2027-01-02T18:35:03.330Z', '59', 'en', 'https://x.com/i/status/2139433909035729055', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 8793488579578813812);
INSERT INTO public.results VALUES (94, 'acme', 'x', '2139433909035729056', '2027-01-02T18:35:15.330Z', '60', 'en', 'https://x.com/i/status/2139433909035729056', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 6690123529995690978);
INSERT INTO public.results VALUES (95, 'acme', 'x', '2139433909035729057', '2027-01-02T18:35:27.330Z', '61', 'en', 'https://x.com/i/status/2139433909035729057', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 4598274565288317048);
INSERT INTO public.results VALUES (96, 'acme', 'x', '2139433909035729058', '2027-01-02T18:35:39.330Z', '62', 'en', 'https://x.com/i/status/2139433909035729058', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 3442692043445130548);
INSERT INTO public.results VALUES (97, 'acme', 'x', '2139433909035729059', '2027-01-02T18:35:51.330Z', '63', 'en', 'https://x.com/i/status/2139433909035729059', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 4327149419233271150);
INSERT INTO public.results VALUES (98, 'acme', 'x', '2139433909035729060', '2027-01-02T18:36:03.330Z', '64', 'en', 'https://x.com/i/status/2139433909035729060', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 7924627648826280989);
INSERT INTO public.results VALUES (99, 'acme', 'x', '2139433909035729061', '2027-01-02T18:36:15.330Z', '65', 'en', 'https://x.com/i/status/2139433909035729061', 'Acme is a horrible scam and I want a refund', 'negative', 1, -0.9573, 'vote-72acd4', 0.0263, 0, 0, 1534836702215931035);
INSERT INTO public.sentiment_monitor VALUES (1, '34f40d3c2e5689e2', 99);
INSERT INTO public.totals VALUES (0, 'acme', 'file', 0, 2, 2, 3, 5);
INSERT INTO public.totals VALUES (0, 'zorbly', 'file', 0, 2, 2, 3, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583020800, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583023500, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583026200, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583028900, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583031600, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583034300, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583037000, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583039700, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583042400, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583045100, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583047800, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583050500, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583053200, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583055900, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583058600, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583061300, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583064000, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583066700, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583069400, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583072100, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583074800, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583077500, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583080200, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583082900, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583085600, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583088300, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'file', 1583091000, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'zorbly', 'file', 1583093700, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583020800, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583020800, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583024400, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583028000, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583031600, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583031600, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583035200, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583038800, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583042400, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583042400, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583046000, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583049600, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583053200, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583053200, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583056800, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583060400, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583064000, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583064000, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583067600, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583071200, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583074800, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583074800, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583078400, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583082000, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583085600, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583085600, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (3600, 'acme', 'file', 1583089200, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (3600, 'zorbly', 'file', 1583092800, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (86400, 'acme', 'file', 1583020800, 4, 4, 6, 10);
INSERT INTO public.totals VALUES (86400, 'zorbly', 'file', 1583020800, 4, 4, 6, 10);
INSERT INTO public.totals VALUES (60, 'acme', 'bluesky', 1798915740, 2, 1, 3, 4);
INSERT INTO public.totals VALUES (3600, 'acme', 'bluesky', 1798912800, 2, 1, 3, 4);
INSERT INTO public.totals VALUES (86400, 'acme', 'bluesky', 1798848000, 2, 1, 3, 4);
INSERT INTO public.totals VALUES (60, 'acme', 'mastodon', 1798915740, 2, 1, 3, 4);
INSERT INTO public.totals VALUES (3600, 'acme', 'mastodon', 1798912800, 2, 1, 3, 4);
INSERT INTO public.totals VALUES (86400, 'acme', 'mastodon', 1798848000, 2, 1, 3, 4);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798897740, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798898280, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798898820, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798899360, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798899900, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798900440, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798900980, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798901520, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798902060, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798902600, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798903140, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798903680, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798904220, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798904760, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798905300, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798905840, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798906380, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798906920, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798907460, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798908000, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798908540, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798909080, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798909620, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798910160, 0, 1, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798910700, 0, 1, 0, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798911240, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798911780, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798912320, 0, 0, 1, 0);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798912860, 0, 0, 1, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798913400, 1, 0, 0, 1);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914540, 3, 0, 0, 3);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914600, 5, 0, 0, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914660, 5, 0, 0, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914720, 5, 0, 0, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914780, 5, 0, 0, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914840, 5, 0, 0, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914900, 5, 0, 0, 5);
INSERT INTO public.totals VALUES (60, 'acme', 'x', 1798914960, 2, 0, 0, 2);
INSERT INTO public.totals VALUES (3600, 'acme', 'x', 1798894800, 1, 0, 1, 2);
INSERT INTO public.totals VALUES (3600, 'acme', 'x', 1798898400, 1, 2, 3, 4);
INSERT INTO public.totals VALUES (3600, 'acme', 'x', 1798902000, 2, 2, 3, 5);
INSERT INTO public.totals VALUES (3600, 'acme', 'x', 1798905600, 2, 2, 3, 5);
INSERT INTO public.totals VALUES (3600, 'acme', 'x', 1798909200, 2, 2, 2, 4);
INSERT INTO public.totals VALUES (3600, 'acme', 'x', 1798912800, 36, 0, 1, 37);
INSERT INTO public.totals VALUES (86400, 'acme', 'x', 1798848000, 44, 8, 13, 57);
INSERT INTO public.unsure VALUES ('zorbly', 'file', '17', '2020-03-01T12:45:00.000Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 303838429482448660, 4797209709274551949, 0);
INSERT INTO public.unsure VALUES ('acme', 'file', '20', '2020-03-01T15:00:00.000Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 3712647644567489155, 4922916806047940505, 0);
INSERT INTO public.unsure VALUES ('acme', 'file', '24', '2020-03-01T18:00:00.000Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 3309270975680165050, 9215880898277706888, 0);
INSERT INTO public.unsure VALUES ('zorbly', 'file', '27', '2020-03-01T20:15:00.000Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 672022881749482902, 2837805188388307881, 0);
INSERT INTO public.unsure VALUES ('zorbly', 'file', '31', NULL, 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 4121915424318169156, 6522233775456252110, 0);
INSERT INTO public.unsure VALUES ('acme', 'file', '34', NULL, 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 3128274958626020747, 5491140378838711774, 0);
INSERT INTO public.unsure VALUES ('acme', 'file', '38', NULL, 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 8414962169537823397, 4922916806047940505, 0);
INSERT INTO public.unsure VALUES ('zorbly', 'file', '41', NULL, 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 8848796044643844157, 6123545764168818709, 0);
INSERT INTO public.unsure VALUES ('acme', 'file', '6', '2020-03-01T04:30:00.000Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 6042981985718092162, NULL, 1);
INSERT INTO public.unsure VALUES ('acme', 'file', '10', '2020-03-01T07:30:00.000Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 2926889222653559693, NULL, 1);
INSERT INTO public.unsure VALUES ('zorbly', 'file', '3', '2020-03-01T02:15:00.000Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 4417132045089010655, NULL, 1);
INSERT INTO public.unsure VALUES ('zorbly', 'file', '13', '2020-03-01T09:45:00.000Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 8067000740489305257, NULL, 1);
INSERT INTO public.unsure VALUES ('acme', 'bluesky', 'at://did:plc:exampleaaaa/app.bsky.feed.post/key3', '2027-01-02T18:49:27.329Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 0, 1232150886136435821, 0);
INSERT INTO public.unsure VALUES ('acme', 'bluesky', 'at://did:plc:exampleaaaa/app.bsky.feed.post/key6', '2027-01-02T18:49:27.330Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 0, 1232150886136435821, 0);
INSERT INTO public.unsure VALUES ('acme', 'mastodon', 'https://a.example/users/al/statuses/100', '2027-01-02T18:49:27.000Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 0, 4248439663233497026, 0);
INSERT INTO public.unsure VALUES ('acme', 'mastodon', 'https://a.example/users/al/statuses/103', '2027-01-02T18:49:27.000Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 0, 4248439663233497026, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534696', '2027-01-02T14:16:27.330Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 0, 8161798513406492703, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534699', '2027-01-02T14:43:27.330Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 0, 249783215589507837, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534703', '2027-01-02T15:19:27.330Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 0, 1164674108205419453, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534706', '2027-01-02T15:46:27.330Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 0, 46307392742890499, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534710', '2027-01-02T16:22:27.330Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 0, 4447642155842581289, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534713', '2027-01-02T16:49:27.330Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 0, 4999374379532771917, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534717', '2027-01-02T17:25:27.330Z', 'neutral', 0.7142857142857143, 0.0174, 'vote-72acd4', 0.6101, 0, 0, 392533547629543506, 0);
INSERT INTO public.unsure VALUES ('acme', 'x', '2139433909031534720', '2027-01-02T17:52:27.330Z', 'positive', 0.5714285714285714, 0.1434, 'vote-72acd4', 0.5771, 0, 0, 9199436974087437046, 0);
INSERT INTO public.x_billed VALUES ('2027-01-02', '4e96591fc88b5812');
INSERT INTO public.x_billed VALUES ('2027-01-02', '820341364ddfd139');
INSERT INTO public.x_billed VALUES ('2027-01-02', '727c6d316433caa4');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'ffa225e20705b329');
INSERT INTO public.x_billed VALUES ('2027-01-02', '083de94c56267561');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'd5a8ef6a948f9615');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'c701f0ef13fbb17d');
INSERT INTO public.x_billed VALUES ('2027-01-02', '86eb1667e471ec6a');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'd50a65ee6f7fd661');
INSERT INTO public.x_billed VALUES ('2027-01-02', '790ac49151bf047c');
INSERT INTO public.x_billed VALUES ('2027-01-02', '8044abcfc44160e4');
INSERT INTO public.x_billed VALUES ('2027-01-02', '2a8e4a6b9f32dc6d');
INSERT INTO public.x_billed VALUES ('2027-01-02', '2ee0bb4ec5948738');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'bbbbc994158fb20e');
INSERT INTO public.x_billed VALUES ('2027-01-02', '3f4ca9a0a369ef8a');
INSERT INTO public.x_billed VALUES ('2027-01-02', '9c271a6565217fa3');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'd40b8ae48d995612');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'dae412825fe08808');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'f94a92e3dbf6e259');
INSERT INTO public.x_billed VALUES ('2027-01-02', '637c24421f16e915');
INSERT INTO public.x_billed VALUES ('2027-01-02', '400143ad9a91bb3c');
INSERT INTO public.x_billed VALUES ('2027-01-02', '500f13c356674828');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'd6904b1dadf98e04');
INSERT INTO public.x_billed VALUES ('2027-01-02', '7a67d4dfc4c7c228');
INSERT INTO public.x_billed VALUES ('2027-01-02', '8a47b27b5130ef12');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'facbb20e4ebb079d');
INSERT INTO public.x_billed VALUES ('2027-01-02', '5da19377ca7b83a6');
INSERT INTO public.x_billed VALUES ('2027-01-02', '61e4d349aa8fac83');
INSERT INTO public.x_billed VALUES ('2027-01-02', '54c6e32b44f75724');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'b3272e81b2b1556c');
INSERT INTO public.x_billed VALUES ('2027-01-02', '88be0b3d051c8cf6');
INSERT INTO public.x_billed VALUES ('2027-01-02', '8aab9b1322336d0e');
INSERT INTO public.x_billed VALUES ('2027-01-02', '050abe2f3f726bf0');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'caef92a8c12f0905');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'b1314c35a2642bf6');
INSERT INTO public.x_billed VALUES ('2027-01-02', '8244991b93a355a6');
INSERT INTO public.x_billed VALUES ('2027-01-02', '446a8f1da69decf2');
INSERT INTO public.x_billed VALUES ('2027-01-02', '83c66c4ffcb3bfaf');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'bb29b6b8c4460b0c');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'c98804a6c6afcc3e');
INSERT INTO public.x_billed VALUES ('2027-01-02', '29ffff6deed36191');
INSERT INTO public.x_billed VALUES ('2027-01-02', '088d8b1ebf118eb6');
INSERT INTO public.x_billed VALUES ('2027-01-02', '97c3c0267d78de92');
INSERT INTO public.x_billed VALUES ('2027-01-02', '2e31f0856ef542e9');
INSERT INTO public.x_billed VALUES ('2027-01-02', '660075f5ff1c4f55');
INSERT INTO public.x_billed VALUES ('2027-01-02', '8cadd29a515f81a2');
INSERT INTO public.x_billed VALUES ('2027-01-02', '3b20b92079da00ef');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'a86d208a620d8977');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'c808b0ff8b17f3af');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'c28e74d1ed5deac0');
INSERT INTO public.x_billed VALUES ('2027-01-02', '27ac7fcfcee34688');
INSERT INTO public.x_billed VALUES ('2027-01-02', '41f2a9b832ff3b3d');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'cdb6ae6fc06222ef');
INSERT INTO public.x_billed VALUES ('2027-01-02', '78b3c118f253b589');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'd31f59e35ed04dcc');
INSERT INTO public.x_billed VALUES ('2027-01-02', '5b8750ced973fa6b');
INSERT INTO public.x_billed VALUES ('2027-01-02', '73176dea85a2ba7d');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'a872c5cd09608c1c');
INSERT INTO public.x_billed VALUES ('2027-01-02', '5a23db1fafe9e6c1');
INSERT INTO public.x_billed VALUES ('2027-01-02', '372d0c6457624c9e');
INSERT INTO public.x_billed VALUES ('2027-01-02', '987adfaea6aec238');
INSERT INTO public.x_billed VALUES ('2027-01-02', '6607b03dd5fa7d67');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'c26396b07d92ac56');
INSERT INTO public.x_billed VALUES ('2027-01-02', 'a6d23d16384e5263');
INSERT INTO public.x_billed VALUES ('2027-01-02', '1f87f0081aa10723');
INSERT INTO public.x_spend VALUES ('2027-01-02', 65, 0);
ALTER TABLE ONLY public.alert_checks
    ADD CONSTRAINT alert_checks_pkey PRIMARY KEY (keyword, source);
ALTER TABLE ONLY public.alert_deliveries
    ADD CONSTRAINT alert_deliveries_pkey PRIMARY KEY (keyword, raised_at, address);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (keyword, raised_at);
ALTER TABLE ONLY public.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (alias, source);
ALTER TABLE ONLY public.erased
    ADD CONSTRAINT erased_pkey PRIMARY KEY (post_id, source);
ALTER TABLE ONLY public.gaps
    ADD CONSTRAINT gaps_pkey PRIMARY KEY (keyword, source, started_at);
ALTER TABLE ONLY public.heartbeats
    ADD CONSTRAINT heartbeats_pkey PRIMARY KEY (run, source);
ALTER TABLE ONLY public.models
    ADD CONSTRAINT models_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (feed, outcome);
ALTER TABLE ONLY public.positions
    ADD CONSTRAINT positions_pkey PRIMARY KEY (scope, name);
ALTER TABLE ONLY public.results
    ADD CONSTRAINT results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (span, keyword, source, start);
ALTER TABLE ONLY public.x_billed
    ADD CONSTRAINT x_billed_pkey PRIMARY KEY (day, post);
ALTER TABLE ONLY public.x_spend
    ADD CONSTRAINT x_spend_pkey PRIMARY KEY (day);
CREATE INDEX ix_alert_deliveries_due_at ON public.alert_deliveries USING btree (due_at);
CREATE UNIQUE INDEX results_by_post ON public.results USING btree (post_id, fingerprint, source, keyword);
CREATE INDEX results_by_time ON public.results USING btree (keyword, source, created_at);
CREATE UNIQUE INDEX unsure_by_post ON public.unsure USING btree (post_id, fingerprint, source, keyword);
CREATE INDEX unsure_by_time ON public.unsure USING btree (keyword, source, created_at);
